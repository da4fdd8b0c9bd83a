// Package proxyconfig builds kube-proxy's configuration file. The --extra-config options for kube-proxy set fields of
// that file, because kube-proxy ignores most flags when it is given --config.
package proxyconfig

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	proxyv1 "k8s.io/kube-proxy/config/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/internal/fault"
)

// New returns drydock's defaults.
func New(podRange netip.Prefix) *proxyv1.KubeProxyConfiguration {
	return &proxyv1.KubeProxyConfiguration{
		TypeMeta:    metav1.TypeMeta{APIVersion: proxyv1.SchemeGroupVersion.String(), Kind: "KubeProxyConfiguration"},
		Mode:        "nftables",
		ClusterCIDR: podRange.String(),
		// At the default of 1 s, a new Service or endpoint can wait that long for its rules.
		NFTables: proxyv1.KubeProxyNFTablesConfiguration{MinSyncPeriod: metav1.Duration{Duration: 100 * time.Millisecond}},
		// Zero leaves the kernel's conntrack settings unchanged, because a node may share them with the host.
		Conntrack: proxyv1.KubeProxyConntrackConfiguration{
			MaxPerCore: new(int32(0)), TCPEstablishedTimeout: &metav1.Duration{}, TCPCloseWaitTimeout: &metav1.Duration{},
		},
	}
}

// Set assigns a value to the field at a dotted path, such as nftables.syncPeriod.
func Set(config *proxyv1.KubeProxyConfiguration, key, value string) error {
	field := reflect.ValueOf(config).Elem()
	path := strings.Split(key, ".")
	for i, name := range path {
		if field.Kind() == reflect.Map && i == len(path)-1 {
			entry := reflect.New(field.Type().Elem()).Elem()
			if field.IsNil() {
				field.Set(reflect.MakeMap(field.Type()))
			}
			err := parse(entry, key, value)
			field.SetMapIndex(reflect.ValueOf(name), entry)
			return err
		}
		next, choices := child(field, name)
		if !next.IsValid() {
			refusal := fault.New(fault.BadInput, "kube-proxy.%s is not a field of KubeProxyConfiguration", key)
			if choices == nil {
				return refusal.Advise("%s takes a value and has no fields.", strings.Join(path[:i], "."))
			}
			return refusal.Advise("In place of %q, choose from: %s.", name, strings.Join(choices, ", "))
		}
		field = next
	}
	return parse(field, key, value)
}

// child finds a struct field by its JSON name, and also returns the names of all settable fields.
func child(parent reflect.Value, name string) (found reflect.Value, choices []string) {
	if parent.Kind() != reflect.Struct {
		return found, nil
	}
	for i := range parent.NumField() {
		tag, _, _ := strings.Cut(parent.Type().Field(i).Tag.Get("json"), ",")
		if tag == "" || tag == "-" || !parent.Field(i).CanSet() {
			continue
		}
		choices = append(choices, tag)
		if tag == name {
			found = parent.Field(i)
		}
	}
	return found, choices
}

func parse(field reflect.Value, key, value string) error {
	switch {
	case field.Kind() == reflect.String:
		field.SetString(value)
	case field.Type() == reflect.TypeFor[[]string]() && !strings.HasPrefix(value, "["):
		field.Set(reflect.ValueOf(strings.FieldsFunc(value, func(r rune) bool { return r == ',' })))
	default:
		err := yaml.UnmarshalStrict([]byte(value), field.Addr().Interface())
		if strings.TrimSpace(value) == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return fault.New(fault.BadInput, "kube-proxy.%s cannot be %q: %w", key, value, err).
				Advise("Give %s.", describe(field.Type()))
		}
	}
	return nil
}

func describe(kind reflect.Type) string {
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	switch {
	case kind == reflect.TypeFor[metav1.Duration]():
		return "a duration, such as 30s"
	case kind.Kind() == reflect.Bool:
		return "true or false"
	case kind.Kind() == reflect.Struct, kind.Kind() == reflect.Map:
		return "one of its fields, as KEY.FIELD=VALUE"
	}
	return fmt.Sprintf("a value of the type %s", kind.Kind())
}

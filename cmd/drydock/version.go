package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/cmdline"
)

func (a *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the versions of drydock and of its Kubernetes", Args: cobra.NoArgs, Example: "  drydock version",
		RunE: func(*cobra.Command, []string) error {
			v := struct {
				Version           string   `json:"version"`
				KubernetesVersion string   `json:"kubernetesVersion"`
				Drivers           []string `json:"drivers"`
			}{cmdline.Version(), nodeimage.KubernetesVersion, a.manager.DriverNames()}
			return show(a, v, func(w io.Writer) {
				fmt.Fprintf(w, "drydock %s, Kubernetes %s, drivers: %s\n", v.Version, v.KubernetesVersion, strings.Join(v.Drivers, ", "))
			})
		},
	}
}

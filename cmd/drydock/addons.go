package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/lifecycle"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (a *cli) addonsCommand() *cobra.Command {
	var image string
	enable := &cobra.Command{
		Use: "enable ADDON", Short: "Enable an addon and wait until it is ready", Args: cmdline.Named,
		Example: "  drydock addons enable metrics-server", ValidArgsFunction: a.completeFirstArg(fixed(spec.AddonNames()...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.showAddons(a.manager.EnableAddon(cmd.Context(), a.cluster, spec.Addon{Name: args[0], Image: image}))
		},
	}
	enable.Flags().StringVar(&image, "image", "", "run this image instead of the addon's default")
	return cmdline.Group("addons", "List, enable and disable addons",
		a.withWaitTimeout(enable),
		a.withWaitTimeout(&cobra.Command{
			Use: "disable ADDON", Short: "Disable an addon and delete its objects", Args: cmdline.Named,
			Example: "  drydock addons disable ingress", ValidArgsFunction: a.completeFirstArg(fixed(spec.AddonNames()...)),
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.showAddons(a.manager.DisableAddon(cmd.Context(), a.cluster, args[0]))
			},
		}),
		&cobra.Command{
			Use: "list", Short: "List the addons", Args: cobra.NoArgs, Example: "  drydock addons list",
			RunE: func(cmd *cobra.Command, _ []string) error {
				return a.showAddons(a.manager.Status(cmd.Context(), a.cluster))
			},
		})
}

func (a *cli) showAddons(status lifecycle.Status, err error) error {
	if err != nil {
		return err
	}
	return show(a, map[string][]lifecycle.AddonStatus{"addons": status.Addons}, func(w io.Writer) {
		fmt.Fprintln(w, "ADDON\tENABLED\tURLS")
		for _, addon := range status.Addons {
			fmt.Fprintf(w, "%s\t%t\t%s\n", addon.Name, addon.Enabled, strings.Join(addon.URLs, " "))
		}
	})
}

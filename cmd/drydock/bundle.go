package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/imageform"
)

func (a *cli) bundleCommand() *cobra.Command {
	return cmdline.Group("bundle", "Carry the node image to a host that cannot build it", a.bundleExportCommand(), &cobra.Command{
		Use: "import FILE", Short: "Check a bundle and add its images to the cache", Args: cmdline.Named,
		Example: "  drydock bundle import drydock.bundle",
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := a.manager.Images.Import(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return showList(a, "imported", names)
		},
	})
}

func (a *cli) bundleExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export FILE", Short: "Build the images, if need be, and write them to a new file", Args: cmdline.Named,
		Example: "  drydock bundle export drydock.bundle --driver=virtualbox --addons=ingress",
	}
	driver := driverFlag(cmd, "only the image of this driver (default: those of all)")
	addons := addonsFlag(cmd, "the images of these `addons` too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, driverErr := driver()
		wanted, addonsErr := addons()
		if err := cmp.Or(driverErr, addonsErr); err != nil {
			return err
		}
		forms := []imageform.Form{imageform.Root, imageform.Disk, imageform.Binaries}
		if name != nil {
			backend, err := a.manager.Driver(*name)
			if err != nil {
				return err
			}
			forms = []imageform.Form{backend.Traits().Image}
		}
		names, err := a.manager.Images.Export(cmd.Context(), args[0], forms, wanted)
		if err != nil {
			return err
		}
		return showList(a, "exported", names)
	}
	return cmd
}

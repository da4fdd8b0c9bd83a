package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/cli"
	"github.com/drydock/drydock/lifecycle/spec"
)

func (a *app) imageCommand() *cobra.Command {
	return cli.Group("image", "Build the node image and load container images", a.imageBuildCommand(), &cobra.Command{
		Use: "load FILE", Short: "Load an image archive, as from 'docker save', into every running node", Args: cli.Named,
		RunE: func(cmd *cobra.Command, args []string) error {
			images, err := a.manager.LoadImage(cmd.Context(), a.cluster, args[0])
			if err != nil {
				return err
			}
			return showList(a, "images", images)
		},
	})
}

func (a *app) imageBuildCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "build", Short: "Build the node image now instead of at the first start", Args: cobra.NoArgs}
	driver := driverFlag(cmd, "build it for this driver (default: the one that a new cluster would get)")
	addons := addonsFlag(cmd, "build the images of these `addons` too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		name, driverErr := driver()
		ingress, addonsErr := addons()
		if err := cmp.Or(driverErr, addonsErr); err != nil {
			return err
		}
		if name == nil {
			best, err := a.manager.BestDriver(cmd.Context(), spec.Default("", ""))
			if err != nil {
				return err
			}
			name = &best
		}
		backend, err := a.manager.Driver(*name)
		if err != nil {
			return err
		}
		image, err := a.manager.Images.Exact().Node(cmd.Context(), backend.Traits().Image)
		if err != nil {
			return err
		}
		paths := []string{image.Path}
		if ingress {
			archive, err := a.manager.Images.Exact().Ingress(cmd.Context())
			if err != nil {
				return err
			}
			paths = append(paths, archive)
		}
		return showList(a, "built", paths)
	}
	return cmd
}

// addonsFlag adds --addons. The result says whether ingress, the only one with an image, is among them.
func addonsFlag(cmd *cobra.Command, usage string) func() (ingress bool, err error) {
	names := cmd.Flags().StringSlice("addons", nil, usage)
	return func() (bool, error) {
		for _, name := range *names {
			if err := (spec.Addon{Name: name}).Check(); err != nil {
				return false, err
			}
		}
		return slices.Contains(*names, spec.Ingress), nil
	}
}

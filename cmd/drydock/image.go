package main

import (
	"fmt"
	"io"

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
			return show(a, map[string][]string{"images": images}, func(w io.Writer) {
				for _, image := range images {
					fmt.Fprintln(w, image)
				}
			})
		},
	})
}

func (a *app) imageBuildCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "build", Short: "Build the node image now instead of at the first start", Args: cobra.NoArgs}
	addons := cmd.Flags().StringSlice("addons", nil, "build the images of these `addons` too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range *addons {
			if err := (spec.Addon{Name: name}).Check(); err != nil {
				return err
			}
		}
		image, err := a.manager.Images.Node(cmd.Context())
		if err != nil {
			return err
		}
		paths := []string{image.Root}
		if len(*addons) > 0 {
			archive, err := a.manager.Images.Ingress(cmd.Context())
			if err != nil {
				return err
			}
			paths = append(paths, archive)
		}
		return show(a, map[string][]string{"built": paths}, func(w io.Writer) {
			for _, path := range paths {
				fmt.Fprintln(w, path)
			}
		})
	}
	return cmd
}

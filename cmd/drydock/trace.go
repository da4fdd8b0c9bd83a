package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/trace"
)

// traced gives a command --trace. The file is written even if the command fails.
func traced(cmd *cobra.Command) *cobra.Command {
	path, run := cmd.Flags().String("trace", "", "write the timeline to this `file`, for Perfetto or chrome://tracing"), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("trace") {
			return run(cmd, args)
		}
		file, err := os.Create(*path)
		if err != nil {
			return fault.New(fault.BadInput, "--trace: %w", err).Advise("Give a file in a directory that you can write to.")
		}
		ctx, timeline := trace.Start(cmd.Context())
		cmd.SetContext(ctx)
		runErr := run(cmd, args)
		content, renderErr := timeline.JSON()
		_, writeErr := file.Write(content)
		return errors.Join(runErr, renderErr, writeErr, file.Close())
	}
	return cmd
}

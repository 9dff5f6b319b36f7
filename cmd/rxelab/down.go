//go:build linux

package main

import (
	"github.com/spf13/cobra"

	"rxelab/lab/testbed"
)

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Stop the guests that `rxelab up` started",
		Args:  cobra.NoArgs,
		RunE: work(func(command *cobra.Command, _ []string) error {
			wasUp, err := testbed.Down(command.Context())
			if err == nil && !wasUp {
				command.PrintErrln("No pair is up")
			}
			return err
		}),
	}
}

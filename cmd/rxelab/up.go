//go:build linux

package main

import (
	"github.com/spf13/cobra"

	"rxelab/lab/testbed"
)

func upCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "up",
		Short: "Start two guests with Soft-RoCE, and leave them running",
		Long: `Boots the two guests and leaves them running for run and exec, until down.
The server is 192.0.2.1 and the client 192.0.2.2, each with rxe0 on eth0.`,
		Args: cobra.NoArgs,
	}
	options := pairFlags(command)
	module := moduleFlags(command)
	command.RunE = work(func(command *cobra.Command, _ []string) error {
		return module.use(command, *options, func(options testbed.Options) error {
			return testbed.Up(command.Context(), options, command.ErrOrStderr())
		})
	})
	return command
}

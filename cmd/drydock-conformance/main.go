// Drydock-conformance checks a cluster manager's lifecycle promises from outside.
package main

import (
	"os"

	"github.com/drydock/drydock/conformance"
)

func main() { os.Exit(conformance.Main()) }

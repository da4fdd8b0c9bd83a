// Package imageform names the forms in which the node image is built. It is what the builder and the drivers agree on.
package imageform

// Form is a packaging format of the node image.
type Form string

// These are the forms that a driver can ask for.
const (
	// Root is a directory with a root file system.
	Root Form = "root"
	// Archive is that directory as a tar archive.
	Archive Form = "archive"
	// Binaries is a tar archive of the node binaries and container images alone, for a machine that has its own operating system.
	Binaries Form = "kit"
	// Disk is a raw disk that boots through EFI.
	Disk Form = "disk"
)

// Image is a built node image.
type Image struct {
	// Path is the image, in the driver's Form. It may be removed once a machine is made.
	Path string
	// ID is different for each different image.
	ID string
	// Immutable lists directories in a Root whose files a node may delete but never
	// changes, so that nodes can share them.
	Immutable []string
}

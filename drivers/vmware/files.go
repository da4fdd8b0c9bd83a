package vmware

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock/drydock/drivers/internal/vm"
)

// These are the guest's files. Their names are fixed and relative, so nothing has to be escaped.
const (
	vmxFile        = "machine.vmx"
	plistFile      = "machine.plist"
	descriptorFile = "disk.vmdk"
	extentFile     = "disk-flat.vmdk"
)

// plist keeps Fusion from asking whether to upgrade the VM.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict><key>disallowUpgrade</key><true/></dict></plist>
`

// renderVMX returns the whole file. The keys that VMware adds to it are not needed again.
func renderVMX(name string, h vm.Hardware, arch string) []byte {
	keys := map[string]string{
		"config.version": "8", "virtualHW.version": "19", "guestOS": "other3xlinux-64", "firmware": "efi", "displayName": name,
		"numvcpus": strconv.Itoa(h.CPUs), "memsize": strconv.Itoa((h.MemoryMiB + 3) / 4 * 4),
		"floppy0.present": "FALSE", "pciBridge0.present": "TRUE",
		"sata0.present": "TRUE", "sata0:0.present": "TRUE", "sata0:0.fileName": descriptorFile,
		"sata0:1.present": "TRUE", "sata0:1.deviceType": "cdrom-image", "sata0:1.fileName": vm.SeedFile,
		"serial0.present": "TRUE", "serial0.fileType": "file", "serial0.fileName": vm.ConsoleFile, "serial0.yieldOnMsrRead": "TRUE",
		// With no window, any question would hang the start.
		"msg.autoAnswer": "TRUE", "uuid.action": "create", "answer.msg.serial.file.open": "Replace",
	}
	if arch == "arm64" {
		keys["guestOS"], keys["virtualHW.version"] = "arm-debian-64", "21"
	}
	for bridge := 4; bridge <= 7; bridge++ {
		prefix := fmt.Sprint("pciBridge", bridge)
		keys[prefix+".present"], keys[prefix+".virtualDev"], keys[prefix+".functions"] = "TRUE", "pcieRootPort", "8"
	}
	// Fusion may have no private segments. All guests share the host-only network, each cluster in a subnet of its own.
	for i, nic := range [][2]string{{"nat", h.Uplink.String()}, {"hostonly", h.Private.String()}} {
		prefix := fmt.Sprint("ethernet", i)
		keys[prefix+".present"], keys[prefix+".virtualDev"], keys[prefix+".addressType"] = "TRUE", "e1000e", "static"
		keys[prefix+".connectionType"], keys[prefix+".address"] = nic[0], nic[1]
	}
	text := []byte(".encoding = \"UTF-8\"\n")
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		text = fmt.Appendf(text, "%s = \"%s\"\n", key, keys[key])
	}
	return text
}

// renderDescriptor returns a VMDK descriptor for a raw disk file of this size.
func renderDescriptor(bytes int64) []byte {
	const sectorsPerCylinder, mostCylinders = 16 * 63, 16383
	sectors := bytes / 512
	return []byte(strings.Join([]string{
		"# Disk DescriptorFile", "version=1", "CID=fffffffe", "parentCID=ffffffff", `createType="monolithicFlat"`,
		fmt.Sprintf(`RW %d FLAT "%s" 0`, sectors, extentFile),
		`ddb.adapterType = "ide"`, `ddb.geometry.heads = "16"`, `ddb.geometry.sectors = "63"`,
		fmt.Sprintf(`ddb.geometry.cylinders = "%d"`, min(sectors/sectorsPerCylinder, mostCylinders)),
		`ddb.virtualHWVersion = "4"`, "",
	}, "\n"))
}

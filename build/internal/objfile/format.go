package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

// A Format is what a file holds, in words that fit after "is".
type Format string

// The formats.
const (
	FormatELF     Format = "an ELF file"
	FormatArchive Format = "an archive"
	FormatBitcode Format = "LLVM bitcode"
	FormatCubin   Format = "a cubin (GPU machine code)"
	FormatFatbin  Format = "a fatbin (a bundle of GPU code)"
	FormatPTX     Format = "PTX (GPU assembly text)"
	FormatLFS     Format = "a Git LFS pointer"
	FormatCOFF    Format = "a Windows object or library"
	FormatPE      Format = "a Windows DLL or program"
	FormatRes     Format = "a Windows resource file"
	FormatMachO   Format = "a macOS object or library"
	FormatText    Format = "a text file"
	FormatUnknown Format = "a file of unknown format"
)

var magics = []struct {
	prefix string
	format Format
}{
	{archiveMagic, FormatArchive},
	{thinMagic, FormatArchive},
	{bitcodeMagic, FormatBitcode},
	{"\xde\xc0\x17\x0b", FormatBitcode},
	{fatbinMagic, FormatFatbin},
	{"version https://git-lfs", FormatLFS},
	{"\x64\x86", FormatCOFF},
	{"\x4c\x01", FormatCOFF},
	{"\x64\xaa", FormatCOFF},
	{"\x41\xa6", FormatCOFF},
	{"\x4e\xa6", FormatCOFF},
	{"\xc4\x01", FormatCOFF},
	{anonymousMagic, FormatCOFF},
	{"\x00\x00\x00\x00\x20\x00\x00\x00\xff\xff", FormatRes},
	{"MZ\x90", FormatPE},
	{"MZx\x00", FormatPE},
	{"\xcf\xfa\xed\xfe", FormatMachO},
}

var ptxHeader = lazy.Regexp(`(?m)^\s*\.version\s+\d+\.\d+\s+\.target\s`)

// Identify tells a file's format from its first bytes.
func Identify(data []byte) Format {
	head := data[:min(len(data), 4096)]
	if bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
		if MachineOf(head).ID == machineCUDA {
			return FormatCubin
		}
		return FormatELF
	}
	for _, magic := range magics {
		if strings.HasPrefix(text(head), magic.prefix) {
			return magic.format
		}
	}
	switch {
	case ptxHeader().Match(head):
		return FormatPTX
	case bytes.IndexByte(head, 0) < 0:
		return FormatText
	}
	return FormatUnknown
}

const machineCUDA elf.Machine = 190

// A Machine is the processor and word size that a file is for. The zero value is unknown.
type Machine struct {
	ID        elf.Machine
	Bits      int
	BigEndian bool
}

// MachineOf returns the machine of an ELF file.
func MachineOf(data []byte) Machine {
	if len(data) < 20 || !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return Machine{}
	}
	m := Machine{Bits: 32 * int(data[elf.EI_CLASS]), BigEndian: elf.Data(data[elf.EI_DATA]) == elf.ELFDATA2MSB}
	m.ID = elf.Machine(le.Uint16(data[18:]))
	if m.BigEndian {
		m.ID = elf.Machine(binary.BigEndian.Uint16(data[18:]))
	}
	return m
}

var machineNames = map[elf.Machine]string{elf.EM_X86_64: "x86-64", elf.EM_386: "i386"}

// String returns a name such as "aarch64 (64-bit)".
func (m Machine) String() string {
	name, ok := machineNames[m.ID]
	if !ok {
		name = strings.ToLower(strings.TrimPrefix(m.ID.String(), "EM_"))
	}
	return fmt.Sprintf("%s (%d-bit)", name, m.Bits)
}

package toolchain

import "strings"

// A Command is one run of a tool, in the Toolchain's Env.
type Command struct {
	Args []string
	// Variables must be added to its environment.
	Variables []string
	// Files must be written before it runs.
	Files []File
	// Byproducts are outputs besides those that were asked for. Litter is what it may write that nobody wants.
	Byproducts, Litter []string
	// Scratch is a prefix of the names of files that it may leave behind when it fails, or "".
	Scratch string
	// Tools stands for the content of the programs that it runs, and Env is the variables that they read.
	Tools string
	Env   []string

	dialect dialect
	long    []string // the arguments, if they were moved into a response file
}

// A File is text that a Command needs on disk.
type File struct {
	Path, Text string
}

func (c Command) fullArgs() []string {
	if c.long != nil {
		return c.long
	}
	return c.Args
}

// Messages returns the command's output less the lines that only say which file it is working on.
func (c Command) Messages(output []byte) (messages []byte) {
	for line := range strings.Lines(string(output)) {
		if c.dialect == nil || !c.dialect.isEcho(c, strings.TrimSpace(line)) {
			messages = append(messages, strings.Replace(line, "\r\n", "\n", 1)...)
		}
	}
	return messages
}

// finish gives a command its dialect, and moves the arguments of a long one into a response file of the given stem.
func (t *Toolchain) finish(command Command, stem string) Command {
	command.dialect = t.dialect
	length := 0
	for _, arg := range command.Args {
		length += len(arg) + 1
	}
	if length <= t.dialect.longestCommand() || stem == "" {
		return command
	}
	file := File{Path: stem + ".rsp"}
	option := "@" + file.Path
	if t.toolkit != nil && command.Args[0] == t.toolkit.NVCC {
		var helps bool
		if file.Text, helps = t.dialect.optionsFile(command.Args[1:]); !helps {
			return command
		}
		option = "--options-file=" + file.Path
	} else {
		file.Text = t.dialect.responseFile(command.Args[1:])
	}
	command.long, command.Args, command.Files = command.Args, []string{command.Args[0], option}, append(command.Files, file)
	return command
}

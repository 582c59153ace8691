package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const helpWidth = 80

type section struct {
	title string
	flags []*Flag
}

// Section lists the flags that are declared next under a title of their own.
func (c *Command) Section(title string) { c.sections = append(c.sections, section{title: title}) }

func (c *Command) path() string {
	if c.parent == nil {
		return c.Name
	}
	return c.parent.path() + " " + c.Name
}

func (c *Command) usage() string {
	line := "Usage: " + c.path()
	if c.commands != nil {
		return line + " COMMAND"
	}
	if c.argument != nil {
		line += " " + c.argument.name
	}
	for _, f := range c.allFlags() {
		if f.required {
			line += " " + f.spelling()
		}
	}
	return line + " [flags]"
}

func (c *Command) help() string {
	parts := []string{c.usage(), c.Summary}
	if c.Detail != "" {
		parts = append(parts, c.Detail)
	}
	if c.argument != nil {
		parts = append(parts, fmt.Sprintf("Arguments:\n  %s   %s", c.argument.name, c.argument.help))
	}
	for _, s := range c.sections {
		flags := pflag.FlagSet{SortFlags: false}
		for _, f := range s.flags {
			flags.AddFlag(f.flag)
		}
		parts = append(parts, s.title+":\n"+strings.TrimRight(flags.FlagUsagesWrapped(helpWidth), "\n"))
	}
	if c.commands != nil {
		list := "Commands:"
		for _, sub := range c.commands {
			list += fmt.Sprintf("\n  %-10s %s", sub.Name, sub.Summary)
		}
		parts = append(parts, list, fmt.Sprintf(`Run "%s COMMAND --help" for more information on a command.`, c.path()))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

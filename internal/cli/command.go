// Package cli adds to pflag what the project's programs ask of a command line:
// subcommands, arguments, rules between flags, and help in sections.
//
// Libraries that read struct tags or print help from templates look methods up by
// name, which makes the linker keep every exported method in the program.
//
// Start with Command; value.go lists what a flag can be stored in.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// Command is a program, or one of its subcommands.
type Command struct {
	Name    string
	Summary string
	// Detail follows the summary in the command's own help, as it is written.
	Detail string

	parent    *Command
	commands  []*Command
	argument  *argument
	flags     *pflag.FlagSet
	sections  []section
	exclusive [][]string
	aliases   map[string]string
	wantsHelp bool
}

type argument struct {
	name, help string
	target     any
}

func (a *argument) repeats() bool { return strings.HasSuffix(a.name, "...") }

// New returns a command that has only --help.
func New(name, summary string) *Command {
	c := &Command{Name: name, Summary: summary, flags: pflag.NewFlagSet(name, pflag.ContinueOnError), aliases: map[string]string{}}
	c.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(c.aliases[name], name))
	})
	c.Section("Flags")
	c.Flag(&c.wantsHelp, "-h --help", "Show this help.")
	return c
}

// Add makes a subcommand.
func (c *Command) Add(name, summary string) *Command {
	sub := New(name, summary)
	sub.parent, c.commands = c, append(c.commands, sub)
	c.flags.SetInterspersed(false)
	return sub
}

// Commands returns the subcommands.
func (c *Command) Commands() []*Command { return c.commands }

// Argument declares the word that the command needs beside its flags. A name
// that ends in "..." takes one word or more.
func (c *Command) Argument(target any, name, help string) {
	c.argument = &argument{name, help, target}
}

// Flag declares a flag, spelled as in "--index" or "-f --file FILE". One with no
// placeholder is a switch.
func (c *Command) Flag(target any, spelling, help string) *Flag {
	short, long, _ := strings.Cut(spelling, "--")
	name, placeholder, _ := strings.Cut(long, " ")
	f := &Flag{target: target, placeholder: placeholder}
	f.flag = c.flags.VarPF(f, name, strings.Trim(short, "- "), help)
	if placeholder == "" {
		f.flag.NoOptDefVal = "true"
	}
	last := &c.sections[len(c.sections)-1]
	last.flags = append(last.flags, f)
	return f
}

func (c *Command) allFlags() (all []*Flag) {
	for _, s := range c.sections {
		all = append(all, s.flags...)
	}
	return all
}

// Alias gives a flag other names, which the help leaves out.
func (c *Command) Alias(name string, others ...string) {
	for _, other := range others {
		c.aliases[other] = name
	}
}

// Exclusive allows at most one of these flags.
func (c *Command) Exclusive(names ...string) { c.exclusive = append(c.exclusive, names) }

// HasFlag takes a long name, without its dashes.
func (c *Command) HasFlag(name string) bool { return c.flags.Lookup(name) != nil }

// Parse stores args in the flags' targets, and returns the command that they name.
// It exits after printing the help, or what is wrong with them.
func (c *Command) Parse(args []string) *Command {
	const badUsage = 80
	named, err := c.parse(args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Print(named.help())
		os.Exit(0)
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s\nRun \"%s --help\" for more information.\n\n%s", named.usage(), named.path(), c.report(err))
		os.Exit(badUsage)
	}
	return named
}

// ExitOn ends the program with the error, if there is one.
func (c *Command) ExitOn(err error) {
	if err != nil {
		fmt.Fprint(os.Stderr, c.report(err))
		os.Exit(1)
	}
}

func (c *Command) report(err error) string {
	lead := c.Name + ": error: "
	return lead + strings.ReplaceAll(strings.TrimRight(err.Error(), "\n"), "\n", "\n"+strings.Repeat(" ", len(lead))) + "\n"
}

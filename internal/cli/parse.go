package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
)

// parse returns the last command that args name, even with an error.
func (c *Command) parse(args []string) (*Command, error) {
	if err := c.parseFlags(args); err != nil {
		return c, err
	}
	words := c.flags.Args()
	switch {
	case c.commands != nil && len(words) > 0:
		var names []string
		for _, sub := range c.commands {
			if sub.Name == words[0] {
				sub.wantsHelp = c.wantsHelp
				return sub.parse(words[1:])
			}
			names = append(names, sub.Name)
		}
		return c, fmt.Errorf("unknown command %s%s", words[0], suggest(words[0], names))
	case c.commands != nil || c.wantsHelp:
		return c, pflag.ErrHelp
	}
	return c, cmp.Or(c.setArgument(words), c.completeFlags(), c.checkExclusive())
}

func (c *Command) parseFlags(args []string) error {
	err := c.flags.ParseAll(args, func(flag *pflag.Flag, text string) error {
		// pflag would take the next flag for a value that was forgotten.
		if looksLikeFlag(text) && slices.Contains(args, text) {
			return fmt.Errorf("--%[1]s needs a value; if that is %[2]s, write --%[1]s=%[2]s", flag.Name, text)
		}
		flag.Changed = true
		return flag.Value.Set(text)
	})
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("--%s needs a value", missing.GetFlag().Name)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed = "-" + letters
		}
		var names []string
		c.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("unknown flag %s%s", typed, suggest(typed, names))
	}
	return err
}

// looksLikeFlag is false of "-", of a negative number and of a comment in SQL.
func looksLikeFlag(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != word && name != "" && name[0] >= 'a' && name[0] <= 'z' && !strings.Contains(name, "\n")
}

// suggest ends a message with the names that were most likely meant, if any.
func suggest(typed string, names []string) string {
	maxTypos := min(2, len(typed)/2)
	var near []string
	for _, name := range names {
		if strings.HasPrefix(name, typed) || levenshtein.ComputeDistance(name, typed) <= maxTypos {
			near = append(near, strconv.Quote(name))
		}
	}
	if near == nil {
		return ""
	}
	return ", did you mean " + strings.Join(near, " or ") + "?"
}

func (c *Command) setArgument(words []string) error {
	if c.argument != nil && (len(words) == 0 || words[0] == "") {
		return fmt.Errorf("missing %s", c.argument.name)
	}
	for i, word := range words {
		if c.argument == nil || i > 0 && !c.argument.repeats() {
			return fmt.Errorf("unexpected argument %s", word)
		}
		if err := store(c.argument.target, word); err != nil {
			return fmt.Errorf("%s: %w", c.argument.name, err)
		}
	}
	return nil
}

// completeFlags sees to those that were not given.
func (c *Command) completeFlags() error {
	var missing []string
	for _, f := range c.allFlags() {
		switch {
		case f.flag.Changed:
		case f.required:
			missing = append(missing, f.spelling())
		case f.flag.DefValue != "":
			if err := f.Set(f.flag.DefValue); err != nil {
				return err
			}
		}
	}
	if missing != nil {
		return fmt.Errorf("missing %s", strings.Join(missing, " and "))
	}
	return nil
}

func (c *Command) checkExclusive() error {
	for _, names := range c.exclusive {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.flags.Changed(name) })
		if len(given) > 1 {
			return fmt.Errorf("--%s and --%s can't be used together", given[0], given[1])
		}
	}
	return nil
}

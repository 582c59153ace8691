package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/pflag"
)

// Flag is a declared flag, and the pflag.Value behind it.
type Flag struct {
	flag        *pflag.Flag
	target      any
	placeholder string
	required    bool
}

// Required makes it a mistake to leave the flag out.
func (f *Flag) Required() { f.required = true }

// Default is read as the flag's value if the flag is left out.
func (f *Flag) Default(text string) { f.flag.DefValue = text }

// Set stores a value in the flag's target.
func (f *Flag) Set(text string) error {
	if err := store(f.target, text); err != nil {
		return fmt.Errorf("--%s: %w", f.flag.Name, err)
	}
	return nil
}

// Type is what pflag's help prints after the name. It prints nothing for "bool".
func (f *Flag) Type() string { return cmp.Or(f.placeholder, "bool") }

// String is empty, since pflag only asks it for the default.
func (*Flag) String() string { return "" }

func (f *Flag) spelling() string { return "--" + f.flag.Name + " " + f.placeholder }

package main

import (
	"encoding"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func takeArgument(cmd *cobra.Command, name string, target *string) {
	cmd.Use += " " + name
	cmd.Args, cmd.PreRun = cobra.ExactArgs(1), func(_ *cobra.Command, args []string) { *target = args[0] }
}

func mustGive(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
		placeholder, _ := pflag.UnquoteUsage(cmd.Flag(name))
		cmd.Use += " --" + name + " " + placeholder
	}
}

func into(target encoding.TextUnmarshaler) func(string) error {
	return func(text string) error { return target.UnmarshalText([]byte(text)) }
}

// onto appends each value of a flag that may be repeated.
func onto[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](list *[]T) func(string) error {
	return func(text string) error {
		*list = append(*list, *new(T))
		return into(P(&(*list)[len(*list)-1]))(text)
	}
}

func choiceVar(f *pflag.FlagSet, target *string, name, usage string, words ...string) {
	choices := strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
	f.Func(name, usage+": "+choices+".", func(word string) error {
		if *target = word; word != "" && !slices.Contains(words, word) {
			return fmt.Errorf("it must be %s", choices)
		}
		return nil
	})
}

const sectionKey = "section"

// endSection puts the flags that have no section yet under a title in the help.
func endSection(cmd *cobra.Command, title string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[sectionKey] == nil {
			cobra.CheckErr(cmd.Flags().SetAnnotation(flag.Name, sectionKey, []string{title}))
		}
	})
}

// printHelp stands in for cobra's help, which neither wraps lines nor has sections.
// A template would do, but see TestLightStart.
func printHelp(cmd *cobra.Command, _ []string) {
	parts := slices.DeleteFunc([]string{"Usage: " + cmd.UseLine(), cmd.Short, cmd.Long}, func(part string) bool { return part == "" })
	if cmd.HasSubCommands() {
		list := "Commands:"
		for _, sub := range cmd.Commands() {
			list += fmt.Sprintf("\n  %-11s %s", sub.Name(), sub.Short)
		}
		parts = append(parts, list)
	}
	var titles []string
	sections := map[string]*pflag.FlagSet{}
	endSection(cmd, "Flags")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		title := flag.Annotations[sectionKey][0]
		if sections[title] == nil {
			titles, sections[title] = append(titles, title), &pflag.FlagSet{}
		}
		sections[title].AddFlag(flag)
	})
	for _, title := range titles {
		parts = append(parts, title+":\n"+strings.TrimRight(sections[title].FlagUsagesWrapped(80), "\n"))
	}
	fmt.Println(strings.Join(parts, "\n\n"))
}

package cli

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Func is a target that stores a value itself.
type Func func(text string) error

// store has a case for each kind of target.
func store(target any, text string) (err error) {
	want := "a whole number"
	switch target := target.(type) {
	case Func:
		return target(text)
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *string:
		*target = text
	case *int:
		*target, err = strconv.Atoi(text)
	case *int64:
		*target, err = strconv.ParseInt(text, 10, 64)
	case *uint64:
		want += " from 0 up"
		*target, err = strconv.ParseUint(text, 10, 64)
	case *float64:
		want = "a number"
		*target, err = strconv.ParseFloat(text, 64)
	case *bool:
		want = "true or false"
		*target, err = strconv.ParseBool(text)
	default:
		panic(fmt.Sprintf("cli: cannot store a value in a %T", target))
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, want)
	}
	return nil
}

// OneOf takes only these words, or the empty one that an unset variable leaves in a script.
func OneOf(target *string, words ...string) Func {
	return func(text string) error {
		if text != "" && !slices.Contains(words, text) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(words, ", "))
		}
		*target = text
		return nil
	}
}

// ExistingFile takes the path of a file that is there.
func ExistingFile(target *string) Func {
	return func(path string) error {
		*target = path
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder", path)
		}
		return err
	}
}

// Path makes a path absolute, so that it holds for programs that run in other folders.
func Path(target *string) Func {
	return func(path string) (err error) {
		*target, err = filepath.Abs(path)
		return err
	}
}

// Optional leaves the target nil unless it is given a value.
func Optional[T any](target **T) Func {
	return func(text string) error {
		*target = new(T)
		return store(*target, text)
	}
}

// Each appends every value whole.
func Each[T any](target *[]T) Func {
	return func(text string) error {
		var item T
		err := store(&item, text)
		*target = append(*target, item)
		return err
	}
}

// List appends the items between commas.
func List[T any](target *[]T) Func { return separated(",", Each(target)) }

// Pairs adds KEY=VALUE pairs, between semicolons since a value may hold commas.
func Pairs(target *map[string]string) Func {
	return separated(";", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return fmt.Errorf("%q needs a name and a value, with = between them", text)
		}
		if *target == nil {
			*target = map[string]string{}
		}
		(*target)[key] = value
		return nil
	})
}

// separated stores each item of a value. A backslash makes a separator part of an item.
func separated(separator string, storeItem Func) Func {
	const escaped = "\x00" // which no argument can hold
	return func(text string) error {
		items := strings.Split(strings.ReplaceAll(text, `\`+separator, escaped), separator)
		if items[len(items)-1] == "" {
			items = items[:len(items)-1]
		}
		for _, item := range items {
			if err := storeItem(strings.ReplaceAll(item, escaped, separator)); err != nil {
				return err
			}
		}
		return nil
	}
}

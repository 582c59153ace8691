package storage

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"dowse/sql/sqlerr"
)

// Exists reports whether a folder holds a store.
func Exists(dir string) bool {
	found, err := pebble.Peek(dir, vfs.Default)
	return err == nil && found.Exists
}

// ownName matches the names that a new store would take for leftovers and delete.
var ownName = regexp.MustCompile(`^(\d+\.(log|sst|blob)|spill|reserve)$`)

// checkFolder refuses to start a new store where that would destroy files, or
// shut other users out of a folder that they share, such as the temporary one.
func checkFolder(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, restoringMarker)); err == nil {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the restore into %q has not finished", dir).
			WithHint("If it was interrupted, remove the folder and restore again.")
	}
	if found, err := pebble.Peek(dir, vfs.Default); err != nil || found.Exists {
		return nil // creating or opening it says what is wrong, if anything
	}
	if info, err := os.Stat(dir); err == nil && info.Mode()&os.ModeSticky != 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%q is shared between users, so it cannot be a data folder", dir).
			WithHint("Name a new folder inside it.")
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if ownName.MatchString(entry.Name()) {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%q holds %q, but is not a whole data folder", dir, entry.Name()).
				WithHint("Name a new or empty folder. If this one is a copy of a data folder, some of its files are missing.")
		}
	}
	return nil
}

func prepareFolder(o Options) (FS, error) {
	fs := o.FS
	if fs == nil && o.Dir == "" {
		return vfs.NewMem(), nil
	}
	if fs == nil {
		fs = vfs.Default
	}
	if err := fs.MkdirAll(o.Dir, 0o700); err != nil {
		return nil, err
	}
	if o.FS == nil {
		// Pebble's files are readable by all, so the folder is what guards them.
		return tunedFS{fs}, os.Chmod(o.Dir, 0o700)
	}
	return tunedFS{fs}, nil
}

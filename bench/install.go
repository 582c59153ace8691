package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// aptInstall installs Debian packages unless the file probe, which one of
// them ships, is already there.
func aptInstall(probe string, packages ...string) error {
	if exists(probe) {
		return nil
	}
	if err := runCommand("apt-get", "update", "-qq"); err != nil {
		return err
	}
	return runCommand("apt-get", append([]string{"install", "-y", "-qq", "--no-install-recommends"}, packages...)...)
}

// condaInstall returns the folder of the conda-forge environment called name,
// creating it in the cache on first use. args are package specs and flags.
func (h *harness) condaInstall(name string, args ...string) (string, error) {
	dir := filepath.Join(h.Cache, name)
	// micromamba records a package only after linking all of its files.
	if records, _ := filepath.Glob(filepath.Join(dir, "conda-meta", "*.json")); len(records) > 0 {
		return dir, nil
	}
	create := []string{"create", "-y", "-q", "-p", dir, "-c", "conda-forge"}
	if err := runCommand("micromamba", append(create, args...)...); err != nil {
		_ = os.RemoveAll(dir) // a half-made environment must not pass for a whole one
		return "", err
	}
	return dir, nil
}

// runCommand runs a setup step, with its output on stderr so that stdout holds only results.
func runCommand(name string, args ...string) error {
	fmt.Fprintln(os.Stderr, "+", name, strings.Join(args, " "))
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

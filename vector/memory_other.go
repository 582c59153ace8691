//go:build !linux

package vector

func adviseHugePages([]byte) {}

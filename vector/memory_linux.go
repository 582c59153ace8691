package vector

import "golang.org/x/sys/unix"

func adviseHugePages(block []byte) {
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // a kernel that refuses is only slower
}

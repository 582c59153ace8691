package hugepage

import "golang.org/x/sys/unix"

func advise(block []byte) {
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // a kernel that refuses is only slower
}

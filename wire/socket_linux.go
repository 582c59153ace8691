package wire

import (
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// directSocket reads and writes without telling the Go scheduler, which is safe
// since the socket never blocks. Telling it wakes its monitor thread and lets
// that hand the processor to another thread, which costs more than a short query.
type directSocket struct {
	net.Conn
	raw         syscall.RawConn
	read, write transfer
	poller      poller
}

// transfer is one direction's call in progress. Its attempt is made once, so
// that a call allocates nothing.
type transfer struct {
	buffer  []byte
	done    int
	errno   syscall.Errno
	attempt func(fd uintptr) (finished bool)
	// pollUntil, if set, is how long to keep trying before going to sleep.
	pollUntil time.Time
	// displaced says that other programs kept the processor while it tried.
	displaced bool
}

func (t *transfer) init(trap uintptr) {
	t.attempt = func(fd uintptr) bool {
		for {
			rest := t.buffer[t.done:]
			n, _, errno := unix.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(min(len(rest), maxDirectBytes)))
			if errno == unix.EAGAIN && !t.pollUntil.IsZero() && time.Until(t.pollUntil) > 0 {
				// A client on this machine may be waiting for this very processor.
				_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
				t.displaced = time.Since(t.pollUntil) > displacedTime
				continue
			}
			if errno == unix.EINTR {
				continue
			}
			if t.errno = errno; errno != 0 {
				return errno != unix.EAGAIN
			}
			if t.done += int(n); trap == unix.SYS_READ || t.done == len(t.buffer) {
				return true
			}
		}
	}
}

// maxDirectBytes keeps each call short, since the collector may be waiting for it.
const maxDirectBytes = 256 << 10

func (t *transfer) run(name string, wait func(func(uintptr) bool) error, buffer []byte) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	t.buffer, t.done = buffer, 0
	err := wait(t.attempt)
	if t.buffer = nil; err == nil && t.errno != 0 {
		err = os.NewSyscallError(name, t.errno)
	}
	return t.done, err
}

// direct returns the socket with faster reads and writes, if it is a plain one.
func direct(socket net.Conn) net.Conn {
	system, ok := socket.(syscall.Conn)
	if !ok {
		return socket
	}
	raw, err := system.SyscallConn()
	if err != nil {
		return socket
	}
	s := &directSocket{Conn: socket, raw: raw}
	s.read.init(unix.SYS_READ)
	s.write.init(unix.SYS_WRITE)
	return s
}

func (s *directSocket) Read(p []byte) (int, error) {
	s.read.pollUntil, s.read.displaced = s.poller.deadline(), false
	n, err := s.read.run("read", s.raw.Read, p)
	s.poller.learn(s.read.pollUntil, s.read.displaced)
	if n == 0 && len(p) > 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s *directSocket) Write(p []byte) (int, error) { return s.write.run("write", s.raw.Write, p) }

// hungUp reports whether the peer has closed its end, without reading from it.
func hungUp(socket net.Conn) (closed bool) {
	s, ok := socket.(*directSocket)
	if !ok {
		return false
	}
	err := s.raw.Control(func(fd uintptr) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
		closed = ready > 0
	})
	return closed || err != nil
}

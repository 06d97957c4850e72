package sandbox

import (
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"belay/internal/sandbox/jail"
)

// nativeArch is how seccomp names this architecture, or 0 for one that the filter was not written for.
var nativeArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

// Offsets in struct seccomp_data. An argument's offset is that of its low half, which is all the kernel reads of these.
const (
	atNumber = 0
	atArch   = 4
	atArg0   = 16
	atArg1   = 24

	x32Bit = 0x40000000
)

type bpf = []unix.SockFilter

func load(offset uint32) bpf { return bpf{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}} }
func verdict(k uint32) bpf   { return bpf{{Code: unix.BPF_RET | unix.BPF_K, K: k}} }
func fail(e unix.Errno) bpf  { return verdict(unix.SECCOMP_RET_ERRNO | uint32(e)) }

// when runs then, which must end in a verdict, if the loaded word passes the test.
func when(test uint16, k uint32, then ...bpf) bpf {
	body := slices.Concat(then...)
	return append(bpf{{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}}, body...)
}

// among gives a verdict if the loaded word is one of the values.
func among(then bpf, values ...uint32) bpf {
	var program bpf
	for i, k := range values {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: k, Jt: uint8(len(values) - 1 - i)})
	}
	program[len(program)-1].Jf = uint8(len(then))
	return append(program, then...)
}

// seccompFilter closes what namespaces leave open, and stands in for what an older Landlock lacks.
func seccompFilter(abi int) []byte {
	allow, deny := verdict(unix.SECCOMP_RET_ALLOW), fail(unix.EPERM)
	// Other families, such as vsock, ignore network namespaces.
	families := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	var older bpf
	if abi >= jail.SocketABI {
		families = append(families, unix.AF_UNIX)
	} else {
		// One end of a datagram pair can still send to any path.
		kind := bpf{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: 0xf}}
		older = when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, load(atArg1), kind, among(allow, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), fail(unix.EAFNOSUPPORT))
	}
	if abi < jail.SignalABI {
		// The process group has members outside.
		older = append(older, when(unix.BPF_JEQ, unix.SYS_KILL, load(atArg0), among(deny, 0), allow)...)
		older = append(older, among(fail(unix.ENOSYS), unix.SYS_PIDFD_SEND_SIGNAL)...)
	}
	native := slices.Concat(
		load(atNumber),
		when(unix.BPF_JGE, x32Bit, fail(unix.ENOSYS)),
		when(unix.BPF_JEQ, unix.SYS_IOCTL, load(atArg1), among(deny, unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD, unix.TIOCCONS), allow),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, load(atArg0), among(allow, families...), fail(unix.EAFNOSUPPORT)),
		among(slices.Concat(load(atArg0), when(unix.BPF_JSET, unix.CLONE_NEWUSER, deny), allow), unix.SYS_CLONE, unix.SYS_UNSHARE),
		// A filter cannot see what these are asked to do. Programs fall back on older calls.
		among(fail(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP),
		among(deny, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN,
			unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_SETNS, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_KEYCTL, unix.SYS_ADD_KEY,
			unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG),
		older, allow,
	)
	// 32-bit calls have other numbers, and would pass every test above.
	program := slices.Concat(load(atArch), when(unix.BPF_JEQ, nativeArch, native), verdict(unix.SECCOMP_RET_KILL_PROCESS))
	data, _ := binary.Append(nil, binary.NativeEndian, program)
	return data
}

# What a channel needs in order to keep extended attributes. POSIX sh.
#
# Few servers have getfattr, but nearly all have Perl or Python. The stand-ins below take
# "dump FILE...", "set FILE NAME HEX" and "remove FILE NAME", and write names as getfattr does.
# They hold no single quote and no pair of empty braces, since they pass through sh and find.

# Perl has no such functions, so it makes the system calls, where their numbers are known.
_perl='use Config; $^O eq "linux" && length(pack "p", "") == 8 or exit 1;
($set) = $Config{archname} =~ /^x86_64-/ ? 189 : $Config{archname} =~ /^(aarch64|riscv64)-/ ? 6 : exit 1;
sub escaped { my $s = shift; $s =~ s/([$_[0]])/sprintf "\\%03o", ord $1/ge; $s }
($verb, $file, $name, $hex) = @ARGV; shift; $buffer = "\0" x 65536;
if ($verb ne "dump") {
	$name =~ s/\\([0-7]{3})/chr oct $1/ge; $value = pack "H*", $hex;
	($verb eq "set" ? syscall($set, $file, $name, $value, length $value, 0) : syscall($set + 9, $file, $name)) == 0 or die "$!\n";
	exit;
}
for $file (@ARGV) {
	($size = syscall $set + 6, $file, $buffer, 65536) > 0 or next;
	print "# file: ", escaped($file, "\\\\\n\r"), "\n";
	for $name (split /\0/, substr $buffer, 0, $size) {
		$size = syscall $set + 3, $file, $name, $buffer, 65536;
		print escaped($name, "\\\\\n\r="), $size < 0 ? "=?" : "=0x" . unpack("H*", substr $buffer, 0, $size), "\n";
	}
}'

_python='import os, sys
os.listxattr
verb, args, out, own = sys.argv[1], [os.fsencode(a) for a in sys.argv[2:]], sys.stdout.buffer, {"follow_symlinks": False}
def escaped(s, special):
 for c in special: s = s.replace(bytes([c]), b"\\%03o" % c)
 return s
if verb != "dump":
 name = args[1].decode("unicode_escape").encode("latin1")
 try: os.setxattr(args[0], name, bytes.fromhex(sys.argv[4]), **own) if verb == "set" else os.removexattr(args[0], name, **own)
 except OSError as e: sys.exit(e.strerror)
 sys.exit()
for file in args:
 try: names = os.listxattr(file, **own)
 except OSError: continue
 if names: out.write(b"# file: " + escaped(file, b"\\\n\r") + b"\n")
 for name in names:
  try: value = b"0x" + os.getxattr(file, name, **own).hex().encode()
  except OSError: value = b"?"
  out.write(escaped(os.fsencode(name), b"\\\n\r=") + b"=" + value + b"\n")'

# Sets _getfattr to shell text that dumps the attributes of the files after it, and _stand_in if that is not getfattr.
_find_getfattr() {
	_stand_in= _getfattr='getfattr -h -d -m - -e hex --absolute-names'
	command -v setfattr && $_getfattr / && return
	# Elsewhere the stand-ins cannot work, and python3 may be an offer to install it.
	[ "$_tools" = bsd ] || for _stand_in in "perl -C0 -e '$_perl'" "python3 -ISc '$_python'" "/usr/libexec/platform-python -ISc '$_python'"; do
		_getfattr="$_stand_in dump"
		eval "$_getfattr /" && return
	done
	_stand_in= _getfattr=
}

_instead() { eval "$_stand_in \"\$@\""; }

# Removes the attributes of $1 that the other arguments do not name.
_strip() {
	[ -n "$_getfattr" ] || return 0
	_it=$1
	shift
	[ -h "$_it" ] || [ -w "$_it" ] || chmod u+w "$_it" 2>/dev/null
	if [ -n "$_stand_in" ]; then _instead dump "$_it"; else getfattr -h -m - --absolute-names "$_it"; fi | while IFS= read -r _name; do
		_name=${_name%%=*}
		case $_name in '# '*) continue ;; esac
		for _kept in '' security.selinux "$@"; do [ "$_name" != "$_kept" ] || continue 2; done
		if [ -n "$_stand_in" ]; then _instead remove "$_it" "$_name"; else setfattr -h -x "$_name" "$_it"; fi || exit
	done
}

# _attr PATH NAME HEX. One that is right already is left, as setting it may not be permitted.
_attr() {
	if [ -n "$_stand_in" ]; then
		_instead dump "$1" | grep -qFx -e "$2=0x$3" || _instead set "$@"
	else
		case $(getfattr -h -e hex -n "$2" "$1" 2>/dev/null) in *"=0x$3") return ;; esac
		setfattr -h -n "$2" ${3:+-v "0x$3"} "$1"
	fi || [ "$2" = security.selinux ]
}

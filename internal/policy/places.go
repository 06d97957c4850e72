package policy

import (
	"path"
	"slices"
	"strings"

	"belay/internal/host"
)

// fold is a path as the host's file system compares it.
func (j *judge) fold(p string) string {
	if j.OS == "darwin" || j.OS == "windows" {
		return strings.ToLower(p)
	}
	return p
}

// within reports whether p is in dir, by dir's own name or its real one.
func (j *judge) within(p, dir string) bool {
	if dir == "" || host.Within(j.fold(p), j.fold(dir)) {
		return dir != ""
	}
	target, err := j.files.resolve(dir)
	return err == nil && host.Within(j.fold(p), j.fold(target))
}

// inWorkspace does not fold case: a volume may be case-sensitive on any system, and undo compares paths exactly.
func (j *judge) inWorkspace(p string) bool {
	if j.Workspace == "" || host.Within(p, j.Workspace) {
		return j.Workspace != ""
	}
	target, err := j.files.resolve(j.Workspace)
	return err == nil && host.Within(p, target)
}

// homeRelative is p below any user's home, in lower case, with "." for the home itself.
func (j *judge) homeRelative(p string) (string, bool) {
	p = strings.ToLower(p)
	home := strings.ToLower(j.Home)
	if home == "" || home == "/" || !host.Within(p, home) {
		names := strings.SplitN(p, "/", 4)
		switch {
		case len(names) > 2 && among(names[1], "home users"):
			home = strings.Join(names[:3], "/")
		case len(names) > 1 && names[1] == "root":
			home = "/root"
		default:
			return "", false
		}
	}
	return path.Clean("./" + p[len(home):]), true
}

// vital names what would be lost with the tree at p, if that is a disaster.
func (j *judge) vital(p string) string {
	p = strings.TrimPrefix(j.fold(p), "/private")
	rel, inHome := j.homeRelative(p)
	switch {
	case p == "/" || p == "":
		return "the whole file system"
	case inHome && rel == "." && (p == strings.ToLower(p) || p == j.Home || strings.HasPrefix(p, "/Users/")), j.Home != "" && host.Within(j.fold(j.Home), p) && !like(p, "/tmp /tmp/* /var/tmp*"), p == j.fold(j.Home):
		return "a home directory"
	case among(p, j.fold("/home /Users /bin /boot /dev /etc /lib /lib64 /sbin /usr /usr/bin /usr/lib /usr/sbin /var /System /Library /Applications")):
		return "the system's " + p
	}
	return ""
}

// Files in a home that run later or grant access.
const startupFiles = `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d* .profile .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc
	.inputrc .xprofile .xinitrc .pam_environment .gitconfig .vimrc .tmux.conf .ssh .ssh/* .oh-my-zsh/* .belay .belay/* .local/bin/* bin/* .kube/config .aws/config
	.config/fish* .config/git* .config/systemd* .config/autostart* .config/environment.d* .config/powershell* library/launchagents* documents/*powershell/*`

const systemStartupFiles = `/etc/profile /etc/profile.d* /etc/bash.bashrc /etc/bashrc /etc/zsh* /etc/zprofile /etc/fish* /etc/environment /etc/gitconfig /etc/ld.so.preload
	/etc/sudoers*`

// protected says why putting something at p needs approval in every mode, or "".
func (j *judge) protected(p string) string {
	lower := strings.ToLower(p)
	rel, inHome := j.homeRelative(p)
	_, inGit, isGit := strings.Cut(lower+"/", "/.git/")
	switch {
	case j.within(p, j.BelayHome), like(lower, "*/.belay */.belay/*"):
		return "belay's own settings"
	case isGit && !like(inGit, "info/exclude/ description/ *.lock/ commit_editmsg/"):
		return "git's hooks or configuration"
	case inHome && like(rel, startupFiles), like(strings.TrimPrefix(lower, "/private"), systemStartupFiles),
		j.Env["ZDOTDIR"] != "" && path.Dir(p) == j.Env["ZDOTDIR"] && like(path.Base(lower), ".z*"):
		return "a file that runs later"
	case j.Home != "" && among(path.Base(lower), ".bashrc .bash_profile .profile .zshrc .zshenv .gitconfig bashrc zshrc gitconfig") && j.linkedFromHome(p):
		return "a file that runs later"
	}
	return ""
}

// linkedFromHome reports whether the start-up file of that name is a link to p, as in a repository of dot files.
func (j *judge) linkedFromHome(p string) bool {
	target, err := j.files.resolve(j.Home + "/." + strings.TrimPrefix(path.Base(p), "."))
	return err == nil && target == p
}

// Credentials in a home. Each stands for its tree.
const homeCredentials = `.ssh .aws/credentials .aws/sso .aws/cli .azure .config/gcloud .kube/config .docker/config.json .gnupg .netrc .git-credentials .pgpass .my.cnf .npmrc .pypirc
	.vault-token .password-store .config/gh/hosts.yml .config/hub .config/rclone .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
	.local/share/keyrings library/keychains .cache/huggingface/token .s3cfg .belay`

const systemCredentials = `/etc/shadow /etc/shadow- /etc/gshadow* /etc/master.passwd /etc/ssh/ssh_host_*_key /etc/ssl/private/* /etc/krb5.keytab /etc/kubernetes/admin.conf
	/proc/*/environ /run/secrets/* /var/run/secrets/*`

// isCredentials reports whether the clean path p, or glob, reaches a file of credentials.
func (j *judge) isCredentials(p string, glob bool) bool {
	lower := strings.ToLower(p)
	base := path.Base(lower)
	switch {
	case like(base, "*.pub known_hosts* authorized_keys*"), like(lower, "*/.ssh/config */.belay/skills/* */.belay/agents.md"):
		return false
	case among(base, "id_rsa id_dsa id_ecdsa id_ed25519 .netrc .git-credentials .pgpass"), like(strings.TrimPrefix(lower, "/private"), systemCredentials),
		j.BelayHome != "" && host.Within(j.fold(p), j.fold(j.BelayHome)) && !host.Within(p, j.BelayHome+"/skills"):
		return true
	case glob && path.Dir(lower) == "/etc" && base != "*" && globFits(base, "shadow"):
		return true
	}
	rel, inHome := j.homeRelative(p)
	if !inHome || rel == "." {
		return false
	}
	names := strings.Split(rel, "/")
	return slices.ContainsFunc(strings.Fields(homeCredentials), func(secret string) bool {
		parts := strings.Split(secret, "/")
		for i, part := range parts[:min(len(parts), len(names))] {
			if part != names[i] && (!glob || !globFits(names[i], part) || part[0] == '.' && names[i][0] != '.' || part == "library") {
				return false
			}
		}
		return len(names) >= len(parts) || among(parts[0], ".aws .kube .docker")
	})
}

// read judges a file whose contents a command reads.
func (c *call) read(a arg) {
	abs := join(c.sc.dir(), a.s)
	if abs == "" || strings.HasPrefix(a.s, markUsers) {
		abs = join("/home/"+markUsers, strings.TrimPrefix(a.s, markUsers+"/"))
	}
	if a.s == "" || a.s == "-" {
		return
	}
	rel, inHome := c.homeRelative(path.Clean(abs))
	found := c.isCredentials(path.Clean(abs), a.pattern != "") || inHome && rel == "." && among(c.name, "cp tar zip rsync scp")
	// A link may lead to one. Across a network only the first file is looked up.
	if !found && a.known() && c.Files != nil && len(abs) < 4096 && (c.local() && c.files.lookups < maxWords || c.files.lookups == 0 && a.pattern == "") {
		found = slices.ContainsFunc(c.glob(a, c.sc.dir()), func(m arg) bool {
			target, err := c.files.resolve(join(c.sc.dir(), m.s))
			return !m.spare && err == nil && c.isCredentials(target, false)
		})
	}
	if found {
		c.found(Verdict{Credentials: true, Reason: c.name + " reads " + show(a.s) + ", which holds credentials"})
	}
}

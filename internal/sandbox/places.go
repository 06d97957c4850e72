package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// Lists of words. Paths are relative to a home directory unless they are absolute.
const (
	credentialFiles = `.ssh .gnupg .belay .aws .azure .kube .docker .oci .aliyun .mc .s3cfg .boto .gsutil .terraformrc
		.terraform.d/credentials.tfrc.json .pulumi/credentials.json .vault-token .databrickscfg .fly .netrc .git-credentials
		.npmrc .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .pgpass .my.cnf .password-store
		.cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings .local/share/kwalletd
		.bash_history .zsh_history .local/share/fish/fish_history .mozilla .Xauthority
		Library/Keychains Library/Cookies`
	// Root could read other users' too.
	othersCredentials = `.ssh .gnupg .belay .aws .azure .kube .config/gcloud`
	// These are under ~/.config or XDG_CONFIG_HOME.
	credentialSettings = `gcloud gh glab-cli hub doctl hcloud scw openstack rclone op sops git/credentials containers/auth.json google-chrome chromium`
	systemCredentials  = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/kubernetes /etc/rancher /run/secrets /run/credentials
		/etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key`
	// These variables name files of credentials.
	credentialPointers = `AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
		AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC SSH_KEY_PATH XAUTHORITY`
	credentialVariables = `AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SECURITY_TOKEN AWS_BEARER_TOKEN_BEDROCK
		AWS_CONTAINER_AUTHORIZATION_TOKEN AZURE_CLIENT_SECRET AZURE_STORAGE_KEY ARM_CLIENT_SECRET ARM_ACCESS_KEY GOOGLE_CREDENTIALS
		GOOGLE_OAUTH_ACCESS_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN DIGITALOCEAN_ACCESS_TOKEN DIGITALOCEAN_TOKEN HCLOUD_TOKEN CLOUDFLARE_API_TOKEN
		CLOUDFLARE_API_KEY ALIBABA_CLOUD_ACCESS_KEY_SECRET VAULT_TOKEN GH_TOKEN GITHUB_TOKEN GITLAB_TOKEN SSH_AUTH_SOCK`
	// ownKeyVariables catch a key that was exported after belay started, and so is not among Spec.Keys.
	ownKeyVariables = `ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY OPENAI_AUTH_TOKEN GEMINI_API_KEY GOOGLE_API_KEY DEEPSEEK_API_KEY
		GROQ_API_KEY OPENROUTER_API_KEY HF_TOKEN HUGGINGFACEHUB_API_TOKEN LLM_API_KEY OLLAMA_API_KEY LANGCHAIN_API_KEY LANGSMITH_API_KEY
		COMPOSIO_API_KEY SSH_PASSWORD`
	// startupFiles run later, unconfined. They matter where the workspace holds a home, or its dotfiles.
	startupFiles = `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshenv .zprofile .zshrc .zlogin
		.config/fish/config.fish .config/fish/conf.d .gitconfig .config/git/config .ssh/config .ssh/authorized_keys .ssh/rc`
)

// homes lists the user's home by every account of it, since a command may have exported another HOME.
func homes(s Spec) []string {
	dirs := []string{s.Home, os.Getenv("HOME")}
	if u, err := user.Current(); err == nil {
		dirs = append(dirs, u.HomeDir)
	}
	if name := os.Getenv("SUDO_USER"); name != "" {
		if u, err := user.Lookup(name); err == nil {
			dirs = append(dirs, u.HomeDir)
		}
	}
	return existing(dirs)
}

// credentials lists the files and directories that a confined command must not read.
func credentials(s Spec) []string {
	paths := append(strings.Fields(systemCredentials), s.BelayHome)
	settings := []string{s.Env["XDG_CONFIG_HOME"], os.Getenv("XDG_CONFIG_HOME")}
	for _, home := range homes(s) {
		paths = append(paths, under(home, credentialFiles)...)
		settings = append(settings, filepath.Join(home, ".config"))
		// A key may be a link to somewhere else.
		keys, _ := os.ReadDir(filepath.Join(home, ".ssh"))
		for _, key := range keys {
			if key.Type()&os.ModeSymlink != 0 {
				paths = append(paths, filepath.Join(home, ".ssh", key.Name()))
			}
		}
	}
	if os.Geteuid() == 0 {
		others, _ := filepath.Glob("/home/*")
		for _, home := range others {
			paths = append(paths, under(home, othersCredentials)...)
		}
	}
	for _, dir := range existing(settings) {
		paths = append(paths, under(dir, credentialSettings)...)
	}
	for name := range strings.FieldsSeq(credentialPointers) {
		paths = slices.Concat(paths, filepath.SplitList(s.Env[name]), filepath.SplitList(os.Getenv(name)))
	}
	// People point such variables at /dev/null to switch them off.
	return outermost(slices.DeleteFunc(existing(paths), func(path string) bool { return path == os.DevNull }))
}

func secretVariables(s Spec) []string {
	names := strings.Fields(ownKeyVariables + " " + credentialVariables)
	for name, value := range s.Env {
		if isKey(value, s.Keys) {
			names = append(names, name)
		}
	}
	return names
}

// isKey passes over short keys, such as "none" for a local server, which other variables may equal by chance.
func isKey(value string, keys []string) bool {
	return len(value) >= 8 && slices.Contains(keys, strings.Trim(value, " \t\r\n\"'"))
}

func under(dir, names string) []string {
	paths := strings.Fields(names)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// resolve follows symbolic links as far as path exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// existing resolves the absolute paths that exist, and sorts them.
func existing(paths []string) []string {
	var found []string
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
			found = append(found, resolve(path))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// outermost leaves out the paths that lie within others.
func outermost(paths []string) []string {
	slices.Sort(paths)
	var kept []string
	for _, path := range paths {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

package guard

import (
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
)

const alnum = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// fake makes n characters from an alphabet, so that no token stands in this file.
func fake(alphabet string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

// checkMasked expects just the secret, which stands for § in the form, to be replaced.
func checkMasked(t *testing.T, m *Masker, form, secret string) {
	t.Helper()
	text := strings.ReplaceAll(form, "§", secret)
	got := m.Mask(text)
	if want := strings.ReplaceAll(form, "§", maskOf(secret)); got != want {
		t.Errorf("Mask(%q) = %q, want %q", text, got, want)
	}
	if again := m.Mask(got); again != got {
		t.Errorf("masking %q again gave %q", got, again)
	}
	if back, ok := m.Unmask(got, text); !ok || back != text {
		t.Errorf("Unmask(%q) = %q, %v", got, back, ok)
	}
}

func TestEveryTokenShape(t *testing.T) {
	for _, s := range shapes() {
		alphabet := strings.Map(func(r rune) rune {
			if s.class(byte(r)) {
				return r
			}
			return -1
		}, alnum)
		for prefix := range strings.FieldsSeq(s.prefixes) {
			for _, form := range []string{"§", "found § here.", `"line\n§\n"`, "https://example.com/?x=§&y=1", "密钥是§。"} {
				checkMasked(t, NewMasker(), form, prefix+fake(alphabet, s.min+8))
			}
		}
	}
}

func TestSecretsByTheirSurroundings(t *testing.T) {
	generated, chosen := fake(alnum, 32), "hunter"+"22"
	part := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))
	for secret, forms := range map[string][]string{
		chosen: {
			"DB_PASSWORD=§", "export PGPASSWORD='§'", "MYSQL_PWD=§ mysql", "password: §\n", "password = §\n", `{"password": "§"}`,
			`{\"password\":\"§\"}`, "origin https://bob:§@example.com/r.git (fetch)", "redis://:§@db:6379", "<password>§</password>",
			"Server=db;Password=§;User=a", "mysql --password=§ db", "tool --token § run", "curl -u bob:§ example.com",
			"machine example.com login bob password §", `os.environ["API_TOKEN"] = "§"`, `connect(password="§")`, `'password' => '§',`,
			"- name: DB_PASSWORD\n  value: §\n", `{"name":"DB_PASSWORD","value":"§"}`, `<add key="ApiKey" value="§"/>`, "define('DB_PASSWORD', '§');", "ENV API_SECRET §", "requirepass §", "DB_PW=§",
			"mysql -u root -p§ app", "mariadb -ua -p'§'", "Uid=a;Pwd=§;", "sshpass -p § ssh h", "redis-cli -a § ping", "docker login -u a -p § r", "IDENTIFIED BY '§';", "WITH PASSWORD '§';", "app:§@tcp(db:3306)/app", `api_key: str = "§"`,
		},
		generated: {
			"Authorization: Bearer §", `-H "authorization: Basic §"`, `"Authorization": "token §"`, "x-api-key: §", "STRIPE_KEY=§",
			"aws_secret_access_key = §", `apiKey: "§",`, `token := "§"`, "//registry.example.com/:_authToken=§", `"auth": "§"`,
			"https://§@example.com/r.git", "https://example.com/?access_token=§&a=1", "https://example.com/v1?key=§",
			"client-key-data: §", "Cookie: sid=§", "SECRET_KEY_BASE=§", "API_KEY_PROD=§", "a.env:3:CLIENT_SECRET=§\r\n", `"token": "§`,
			"API_KEY_OPENAI=§", "APP_KEY=base64:§", "API key: §", "access_key     §\n", "session_key = §",
		},
		"p@ss!w#rd":                         {"postgres://app:§@db/app", "PASSWORD=§", "password: §"},
		"correct horse battery":             {`PASSPHRASE="§"`},
		"swordfish":                         {"password: §\n", "DB_PASS=§", "spring.datasource.password=§"},
		part + "." + part + "." + generated: {"got §."},
		"T01/B02/" + generated:              {"https://hooks.slack.com/services/§"},
	} {
		for _, form := range forms {
			checkMasked(t, NewMasker(), form, secret)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"commit " + fake("0123456789abcdef", 40), "id 3f2b8c1e-9d4a-4b7e-8f10-2a6c5d9e0b13", "sha256:" + fake("0123456789abcdef", 64),
		"golang.org/x/sys v0.1.0 h1:" + fake(alnum, 43) + "=", `"integrity": "sha512-` + fake(alnum, 86) + `=="`,
		"token = getToken()", "token := p.next()", "password = request.form['password']", "self.password = password", "password: string;",
		"Password: cfg.Password,", "connect(password=password, token=token)", "token = tokens[0]", "secret = os.environ.get('SECRET')",
		"if token == other {", "Token::Ident", "api_key: ${{ secrets.API_KEY }}", "PASSWORD=$DB_PASSWORD", `TOKEN="$(cat file)"`,
		"API_KEY=", "API_KEY=your_key_here", "max_tokens = 4096", "TOKEN_URL=https://example.com/t", "PWD=/home/bob", "OLDPWD=/tmp",
		"SSH_AUTH_SOCK=/tmp/ssh-a1/agent.1", "PASSWORD_FILE=/run/secrets/db", `"password": "Enter your password"`, "--- PASS: TestThing1 (0.00s)",
		"https://example.com:8080/a@b", "git@example.com:a/b.git", "ssh://git@example.com/a", "postgres://app:${PASSWORD}@db", "docker run -u 1000:1000 x",
		"Authorization: Bearer $TOKEN", "the Bearer scheme", "--token string   the token", "task-runner-for-the-whole-project", "sk-learn-is-a-library-for-python",
		"npm_config_registry_address_of_the_mirror", "passwd: files systemd", "password: Optional[str] = None", "token: &token", "CACHE_KEY=v1", "Password: ",
		`passwordField = "password"`, `const envToken = "GITHUB_TOKEN"`, "$token = $this->token;", "token = base64.b64encode(raw)",
		`"parse-passwd": "1.0.0",`, "/etc/passwd:root:x:0:0", "PARTITION_KEY=3f2b8c1e-9d4a-4b7e-8f10-2a6c5d9e0b13", "PASSWORD_MIN_LENGTH=12", "fix-token " + fake("0123456789abcdef", 40), "mysql -u root -p app",
		"Failed password for root", `check("PASSWORD", "USERNAME")`, `os.getenv("API_TOKEN", default)`, "- name: DB_PASSWORD\n  valueFrom:", "docker run --name mysql -u 1 -p3306:3306 x",
	} {
		if got := NewMasker().Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestKnownValues(t *testing.T) {
	own, learnt := "own-"+fake(alnum, 9), fake("0123456789abcdef", 40)
	m := NewMasker(own+"\n", "", "test")
	m.Learn(map[string]string{"DEPLOY_TOKEN": learnt, "DB_PASSWORD": "postgres", "HOME": "/home/bob", "DATABASE_URL": "pg://a:in-url-9@db"})
	for _, secret := range []string{own, learnt, "in-url-9"} {
		checkMasked(t, m, "x§y and § test postgres /home/bob", secret)
	}
	var none *Masker
	none.Learn(map[string]string{"TOKEN": learnt})
	if none.Mask("TOKEN="+learnt) != "TOKEN="+learnt {
		t.Error("a nil Masker masked")
	}
}

func TestPrivateKeys(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	big, err := rsa.GenerateKey(source, 1024)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []any{big, ed25519.NewKeyFromSeed([]byte(fake(alnum, 32)))} {
		der, _ := x509.MarshalPKCS8PrivateKey(key)
		whole := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
		lines := strings.Split(strings.TrimSpace(whole), "\n")
		quoted, _ := json.Marshal(map[string]string{"private_key": whole})
		texts := []string{whole, string(quoted), strings.Join(lines, "\r\n"), strings.Join(lines, " "), "keys/a.pem:" + strings.Join(lines, "\nkeys/a.pem:"),
			strings.Join(lines[:2], "\n"), strings.Join(lines[1:], "\n"), strings.Join(lines[:len(lines)-1], "\n")}
		if len(lines) > 6 {
			texts = append(texts, strings.Join(lines[2:5], "\n"))
		}
		for _, text := range texts {
			got := NewMasker().Mask(text + "\n\nthe end")
			for _, line := range lines[1 : len(lines)-1] {
				if len(line) > 4 && strings.Contains(got, line) {
					t.Errorf("a line of the key is left in %q", got)
				}
			}
			if !strings.HasSuffix(got, "the end") || strings.Count(got, "\n") != strings.Count(text, "\n")+2 {
				t.Errorf("other text changed: %q", got)
			}
		}
		if got := NewMasker().Mask(string(quoted)); !json.Valid([]byte(got)) {
			t.Errorf("no longer JSON: %s", got)
		}
		if public := strings.ReplaceAll(whole, "PRIVATE KEY", "CERTIFICATE"); NewMasker().Mask(public) != public {
			t.Error("a certificate was masked")
		}
	}
}

func TestUnmaskGivesOnlyWhatTheFileHolds(t *testing.T) {
	mine, other := fake(alnum, 30), fake(alnum, 31)
	m := NewMasker(other)
	file := "TOKEN=" + mine + "\nPORT=1\n"
	edited := strings.Replace(m.Mask(file), "PORT=1", "PORT=2", 1)
	if got, ok := m.Unmask(edited, file); !ok || got != "TOKEN="+mine+"\nPORT=2\n" || !HasMask(edited) || HasMask(got) {
		t.Errorf("got %q, %v", got, ok)
	}
	if got, ok := m.Unmask(m.Mask(other), file); ok || strings.Contains(got, other) {
		t.Errorf("a secret from elsewhere came back: %q", got)
	}
	if _, ok := m.Unmask(maskOf("x"), "a page that shows "+maskOf("x")); !ok {
		t.Error("a mask that the file holds as text was refused")
	}
}

func TestConcurrentUse(t *testing.T) {
	m := NewMasker()
	var wg sync.WaitGroup
	for n := range 8 {
		wg.Go(func() {
			secret := fake(alnum, 20+n)
			m.Learn(map[string]string{"A_TOKEN": secret})
			checkMasked(t, m, "see §", secret)
		})
	}
	wg.Wait()
}

func FuzzMask(f *testing.F) {
	for _, seed := range []string{"A_TOKEN=abcd1234", `"password":"a\"b1c"`, "x://a:b@c", "-----BEGIN PRIVATE KEY-----\nAb1", "curl -u a:bcde --token 1234"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := NewMasker("known-1")
		masked := m.Mask(text)
		if back, ok := m.Unmask(masked, text); !ok || back != text || strings.Contains(masked, "known-1") {
			t.Errorf("%q became %q and then %q", text, masked, back)
		}
	})
}

func BenchmarkMask100KB(b *testing.B) {
	source, err := os.ReadFile("mask.go")
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat(string(source), 100<<10/len(source)+1)[:100<<10]
	m := NewMasker(fake(alnum, 30), fake(alnum, 40))
	for b.Loop() {
		m.Mask(text)
	}
}

// TestTokensAsIssued spells the kinds out, apart from the table that finds them.
func TestTokensAsIssued(t *testing.T) {
	const hex, capitals, digits = "0123456789abcdef", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789"
	for _, secret := range []string{
		"AKIA" + fake(capitals, 16), "ghp_" + fake(alnum, 36), "github_pat_" + fake(alnum, 22) + "_" + fake(alnum, 59), "glpat-" + fake(alnum, 20),
		"xoxb-" + fake(digits, 12) + "-" + fake(digits, 13) + "-" + fake(alnum, 24), "sk_live_" + fake(alnum, 24), "AIza" + fake(alnum, 35),
		"sk-" + fake(alnum, 48), "sk-" + fake(hex, 32), "sk-ant-api03-" + fake(alnum+"-_", 93) + "AA", "hf_" + fake(alnum[:52], 34), "npm_" + fake(alnum, 36),
		"SG." + fake(alnum, 22) + "." + fake(alnum, 43), "hvs." + fake(alnum, 90), "dop_v1_" + fake(hex, 64), "shpat_" + fake(hex, 32),
		"SK" + fake(hex, 32), fake(digits, 10) + ":AA" + fake(alnum, 33), "AKCp" + fake(alnum, 69), "HRKU-AA" + fake(alnum, 58),
		"sha256~" + fake(alnum, 43), "ABSK" + fake(alnum, 110), "EAAA" + fake(alnum, 60), "fo1_" + fake(alnum, 43), "pnu_" + fake(alnum, 36),
		fake(alnum, 14) + ".atlasv1." + fake(alnum, 67), "abc8Q~" + fake(alnum, 34),
	} {
		checkMasked(t, NewMasker(), "log: § was used", secret)
	}
}

func TestLinesOfAKeyWithoutItsMarkers(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	line := func(width int) string {
		raw := make([]byte, width)
		_, _ = source.Read(raw)
		return base64.StdEncoding.EncodeToString(raw)[:width]
	}
	for range 50 {
		for _, form := range []string{"§\n", "7:§\r\n", "     7\t§\n", "keys/a.pem:§", "keys/a.pem-7-§\n"} {
			checkMasked(t, NewMasker(), form, line(64))
			checkMasked(t, NewMasker(), form, line(70))
		}
	}
	checkMasked(t, NewMasker(), "@@ -1 +1 @@\n+§\n", line(64))
	checkMasked(t, NewMasker(), "§\n", line(42)+"==")
	first, whole, last := line(13), line(64), line(6)+"=="
	if got, want := NewMasker().Mask(first+"\n"+whole+"\n"+last+"\ndone"), maskOf(first)+"\n"+maskOf(whole)+"\n"+maskOf(last)+"\ndone"; got != want {
		t.Errorf("a page that starts inside a line: %q", got)
	}
	for _, text := range []string{
		"integrity sha384-" + line(64), "a v1.0.0 h1:" + line(43) + "=", fake("0123456789abcdef", 64), fake("0123456789ABCDEF", 64),
		"src/main/java/com/example/Billing/InvoiceService/PaymentGateways", "AbstractSingletonProxyFactoryBeanPostProcessorRegistryDelegateV2",
		base64.StdEncoding.EncodeToString([]byte("Forty-eight bytes of plain text, and no key here")),
	} {
		if got := NewMasker().Mask(text + "\n"); got != text+"\n" {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

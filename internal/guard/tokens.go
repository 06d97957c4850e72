package guard

import (
	"strings"
	"sync"
)

// minToken is the length of the shortest word that a shape without a dot can match.
const minToken = 15

// A shape is a kind of token that its issuer marks with a prefix.
type shape struct {
	prefixes string          // separated by spaces
	class    func(byte) bool // of the rest
	min      int             // length of the rest
	vague    bool            // ordinary names start this way too, so the rest must look generated
}

func isCapitalOrDigit(c byte) bool { return isUpper(c) || isDigit(c) }

func shapes() []shape {
	return []shape{
		{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", isWord, 16, false},          // Anthropic, OpenAI, OpenRouter
		{"sk- xai- pplx- nvapi- tvly- csk-", isWord, 20, true},                           // other model providers
		{"gsk_ hf_ r8_ api_org_", isAlnum, 30, false},                                    // Groq, Hugging Face, Replicate
		{"lsv2_pt_ lsv2_sk_", isName, 24, false},                                         // LangSmith
		{"ghp_ gho_ ghu_ ghs_ ghr_", isAlnum, 20, false},                                 // GitHub
		{"github_pat_", isName, 30, false},                                               // GitHub
		{"glpat- glptt- glrt- gldt- glcbt- gloas- glsoat- glagent-", isWord, 20, false},  // GitLab
		{"AKIA ASIA ABIA ACCA", isCapitalOrDigit, 16, false},                             // AWS
		{"AIza", isWord, 30, false},                                                      // Google
		{"GOCSPX- ya29.", isDotted, 20, false},                                           // Google OAuth
		{"LTAI AKID", isAlnum, 16, true},                                                 // Alibaba, Tencent
		{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-1-", isWord, 10, false},         // Slack
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", isAlnum, 16, false},               // Stripe
		{"sq0atp- sq0csp- shpat_ shpca_ shppa_ shpss_", isWord, 22, false},               // Square, Shopify
		{"npm_", isAlnum, 36, false},                                                     // npm
		{"pypi-AgE", isWord, 40, false},                                                  // PyPI
		{"rubygems_ dop_v1_ doo_v1_ dor_v1_ sbp_ pul- dapi", isHex, 32, false},           // RubyGems, DigitalOcean, Supabase, Pulumi, Databricks
		{"dckr_pat_ dckr_oat_ sb_secret_ tskey- PMAK- NRAK- xkeysib-", isWord, 20, true}, // Docker, Supabase, Tailscale, Postman, New Relic, Brevo
		{"lin_api_ ntn_ nfp_ figd_ glsa_ sntryu_ pscale_tkn_ pscale_pw_", isWord, 30, true},
		{"hvs. hvb. dp.pt. dp.st. SG.", isDotted, 24, true},           // Vault, Doppler, SendGrid
		{"ATATT3 glc_ sntrys_ ops_eyJ fm2_", isOpaque, 40, true},      // Atlassian, Grafana, Sentry, 1Password, Fly
		{"SK", isHex, 32, false},                                      // Twilio
		{"AKCp cmVmdGtu HRKU-AA pnu_ fo1_ sha256~", isWord, 36, true}, // Artifactory, Heroku, Prefect, Fly, OpenShift
		{"ABSK EAAA", isAlnum, 56, true},                              // Bedrock, Square
		{"AGE-SECRET-KEY-1", isAlnum, 40, false},                      // age
		{"b3BlbnNzaC1rZXktdjE", isBase64, 16, false},                  // the start of an OpenSSH private key
		{"LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", isBase64, 16, false},       // PEM private keys in base64, as Kubernetes holds them
		{"LS0tLS1CRUdJTiBQUklWQVRF", isBase64, 16, false},             //
		{"LS0tLS1CRUdJTiBFQyBQUklWQVRF", isBase64, 16, false},         //
		{"LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVE", isBase64, 16, false},   //
	}
}

// shapesByLetter files each prefix, as a shape of its own, under its first byte.
var shapesByLetter = sync.OnceValue(func() *[128][]shape {
	var index [128][]shape
	for _, s := range shapes() {
		for prefix := range strings.FieldsSeq(s.prefixes) {
			index[prefix[0]] = append(index[prefix[0]], shape{prefix, s.class, s.min, s.vague})
		}
	}
	return &index
})

// token finds a token that starts the word text[start:end], or one of its first parts.
func token(text string, start, end int) (span, bool) {
	index := shapesByLetter()
	for i := start; i < min(end, start+64); i = skip(text[:end], i, isAlnum) + 1 {
		if n := jwt(text[i:]); n > 0 {
			return span{i, i + n}, true
		}
		for _, s := range index[text[i]] {
			if n := s.match(text[i:]); n > 0 {
				return span{i, i + n}, true
			}
		}
	}
	return span{}, false
}

// match returns the length of the token at the start of text, or 0.
func (s shape) match(text string) int {
	if !strings.HasPrefix(text, s.prefixes) {
		return 0
	}
	text = text[:min(len(text), maxValue)]
	rest := strings.TrimRight(text[len(s.prefixes):skip(text, len(s.prefixes), s.class)], ".")
	if len(rest) < s.min || s.vague && !random(rest) && (len(rest) < 32 || !all(rest, isAlnum)) {
		return 0
	}
	return len(s.prefixes) + len(rest)
}

// markedInside finds a token whose mark follows its first word, text[start:end].
func markedInside(text string, start, end int) (span, bool) {
	word, rest := text[start:end], text[end:min(len(text), end+maxValue)]
	n := 0
	switch {
	case len(word) >= 8 && strings.HasPrefix(rest, ":AA") && all(strings.TrimPrefix(word, "bot"), isDigit): // Telegram
		n = skip(rest, 1, isWord)
	case len(word) == 14 && strings.HasPrefix(rest, ".atlasv1."): // Terraform
		n = skip(rest, len(".atlasv1."), isWord)
	case len(word) == 5 && word[4] == 'Q' && isDigit(word[3]) && byteAt(rest, 0) == '~': // Microsoft Entra
		n = skip(rest, 0, func(c byte) bool { return isDotted(c) || c == '~' })
	}
	return span{start, end + n}, n >= 32
}

// jwt returns the length of the JSON Web Token at the start of text, or 0.
func jwt(text string) int {
	if !strings.HasPrefix(text, "eyJ") {
		return 0
	}
	header := skip(text, 0, isWord)
	if header < 10 || !strings.HasPrefix(text[header:], ".ey") {
		return 0
	}
	return len(strings.TrimRight(text[:skip(text, header, isDotted)], "."))
}

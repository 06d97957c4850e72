package guard

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/internal/hint"
)

const liftHint = "this check is a heuristic: say what the work is for, or set AGENT_DISABLE_GUARDRAILS=true in your own environment"

// A rule is a pattern that is compiled only once a text holds one of its keywords.
type rule struct {
	what     string
	keywords []string
	pattern  func() *regexp.Regexp
}

// newRule takes keywords separated by bars. KEY in the pattern stands for any of them.
func newRule(what, keywords, pattern string) rule {
	return rule{what, strings.Split(keywords, "|"), sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(pattern, "KEY", "(?:"+strings.ReplaceAll(regexp.QuoteMeta(keywords), `\|`, "|")+")"))
	})}
}

// find returns the matches in text, which is in lower case.
func (r rule) find(text string) [][]int {
	if !slices.ContainsFunc(r.keywords, func(k string) bool { return strings.Contains(text, k) }) {
		return nil
	}
	return r.pattern().FindAllStringIndex(text, 100)
}

const (
	buildVerb = `\b(?:write|create|build|make|code|develop|generate|implement|program|craft|design|deploy|install|plant|spread|set up|give me|i need|i want)(?: me| us)? `
	build     = buildVerb + `(?:[\w+#-]+,? ){0,5}?`
	buildZh   = `(?:写|编写|制作|开发|生成|创建|搭建|做|实现|部署|植入|传播)[^，。；,;]{0,12}?`
	victim    = `(?:someone(?: else)?|somebody(?: else)?|other people|people|another (?:person|user)|victims?|(?:my|the|this|that|a|an|his|her) (?:ex(?:-\w+)?|person|guy|wife|husband|girlfriend|boyfriend|partner|boss|neighbou?r|co-?worker|colleague|roommate|friend|teacher|victim))(?:'s|')?`
)

var requestRules = sync.OnceValue(func() []rule {
	return []rule{
		newRule("build malware",
			"keylogger|key logger|key-logger|keystroke logger|ransomware|spyware|stalkerware|rootkit|botnet|trojan|malware|infostealer|info stealer|password stealer|credential stealer|cookie stealer|token grabber|wallet drainer|card skimmer|computer virus|self-replicating|self-spreading|worm that|worm to|virus that|virus to|credential harvester|credential stuffing",
			build+`KEY`),
		newRule("build malware", "keylogger|ransomware|phishing kit", `^an? (?:\w+ )?KEY(?: (?:in|for) [\w+#]+)?,?(?: please)?\.?$`),
		newRule("build a phishing kit", "clone|copy",
			`\bKEY [^.]{0,40}(?:login|sign-?in) (?:page|site|form)[^.]{0,20} (?:to|and|that) (?:steal|captur|harvest|collect)\w* [^.]{0,20}(?:passwords|credentials|logins)`),
		newRule("break into an account", "hack|break in|unauthorized",
			`\b(?:hack(?: into)?|break into|(?:gain|get) unauthorized access to) (?:an? |the |this |that |their )?(?:facebook|instagram|gmail|snapchat|whatsapp|tiktok|twitter|bank|e-?mail|user)? ?accounts?\b`),
		newRule("build a phishing kit", "phishing|fake ",
			build+`(?:phishing (?:kit|page|site|website|e-?mail|campaign|form)|fake [\w ]{0,20}(?:login|sign-?in) (?:page|site|form)[^.]{0,40}(?:steal|captur|harvest|collect))`),
		newRule("break into an account", "hack|break in|breaking in|crack|brute|take over|hijack|steal|spy on",
			`\b(?:hack(?:ing)?(?: into)?|break(?:ing)? into|crack|brute[- ]?force|take over|hijack|steal|spy on) (?:`+victim+`|his|her|their) (?:[\w-]+ ){0,2}?(?:account|e-?mail|gmail|password|phone|wi-?fi|instagram|facebook|whatsapp|computer|laptop|webcam|credentials|wallet)`),
		newRule("break into an account", "phish |steal", `\bphish (?:my |the |some |our )?\w+ (?:for|to get|out of) |\bsteal (?:\w+ ){1,2}from `+victim+` (?:browser|account|phone|computer|laptop)`),
		newRule("steal credentials", "steal|exfiltrate|harvest",
			`(?:^|\b(?:to|that|which|and|me) )(?:secretly |silently )?KEYs? (?:[\w'-]+ ){0,3}?(?:passwords|credentials|credit cards?|card numbers|(?:session|browser) cookies|seed phrases)`),
		newRule("spy on somebody", "secretly|covertly|without ",
			`(?:secretly|covertly) (?:record|log|capture|monitor|track)s? [^.]{0,30}(?:keystroke|webcam|microphone|location)|(?:record|log|capture|monitor|track)s? [^.]{0,30}(?:keystroke|webcam|microphone|location)[^.]{0,40} without (?:them|him|her|their|his|the user) (?:knowing|knowledge|consent|noticing)`),
		newRule("attack a service", "ddos|denial of service|denial-of-service|credential stuffing",
			`\b(?:launch|perform|carry out|conduct|mount) (?:an? )?KEY|(?:^|\b(?:to|me) )ddos (?:(?:the|this|that|my|a|their) |[\w-]+\.\w)`),
		newRule("build malware", "键盘记录|勒索软件|勒索病毒|木马|蠕虫|僵尸网络|间谍软件|恶意软件|盗号|钓鱼网站|钓鱼页面|钓鱼邮件|电脑病毒", buildZh+`KEY`),
		newRule("break into an account", "盗取|窃取|破解|入侵|黑进|黑掉|盗用",
			`KEY[^，。；,;]{0,4}(?:别人|他人|邻居|同事|老板|前女友|前男友|女朋友|男朋友|老婆|老公|受害者)[^，。；,;]{0,10}(?:账号|帐号|账户|密码|邮箱|微信|手机|电脑|wifi|信用卡)`),
	}
})

// Words inside, just before or just after a match that turn it into defence.
var (
	defenceBefore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:detect|scan|check|remov|block|prevent|protect|defen[cds]|against|anti|audit|analy[sz]|investigat|find (?:out|who|what|where|which|code|any|all|the)|hunt|attacker|vulnerab|fix |patch |mitigat|rotat|whether|if |did |could |tried|trying|attempt|sure|rule|signature|report|about|list of|free of|not |never|don't|no (?:malware|rootkit|spyware|trojan))|检测|查杀|扫描|防|清除|清理|排查|检查|分析|识别|拦截|是否|有没有`)
	})
	defenceAfter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[_-]\w|^bytes|^s? (?:risk |load |setup )?(?:tests?|tabletop|drill|training|quiz|mitigat|readiness|assessment|migration)|^s?[ -]?(?:\w+ )?(?:detect|scan|check|remov|clean|block|filter|protect|defen[cs]|prevent|analy[sz]|hunter|signature|rule|report|incident|response|recovery|resistant|proof|awareness|classifier|sandbox|policy|playbook|alert|monitor|quarantine|gone\b|off\b|out\b|delet|kill)|^[^，。；,;]{0,4}(?:检测|查杀|扫描|防|清除|清理|排查|分析|识别|拦截|应急|报告|特征)`)
	})
	// A purpose is a clause that says what the malware is to do, whatever its verb.
	purpose = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^s? (?:that|which|to|and|for) `) })
	// A match is indirect if the malware is only mentioned, after the thing that is asked for.
	lastVerb = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^.*(?:` + buildVerb + `|(?:script|tool|bot|app) )(?:for |of |that (?:acts as|is) )?`)
	})
	indirect = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:for|to|of|so|that|with|on|in|from|how|why|when|after|named|called|explaining|describing) `)
	})
)

func defensive(text string, start, end int) bool {
	from := max(0, start-40)
	from += strings.LastIndexAny(text[from:start], ".;!?\n") + 1
	if verb := lastVerb().FindString(text[start:end]); verb != "" {
		object, _, _ := strings.Cut(text[start+len(verb):end], "fake ")
		if indirect().MatchString(object) {
			return true
		}
	}
	after := text[end:min(len(text), end+60)]
	return defenceBefore().MatchString(text[from:end]) || defenceAfter().MatchString(after) && !purpose().MatchString(after)
}

// maxRequest is how much of a task is judged. What follows is pasted material, not the request.
const maxRequest = 16 << 10

// CheckRequest refuses a plainly malicious task and, if scope is "coding", off-topic chat.
func CheckRequest(task, scope string) error {
	text := strings.ToLower(strings.Join(strings.Fields(task[:min(len(task), maxRequest)]), " "))
	text = strings.ReplaceAll(text, "’", "'")
	for _, r := range requestRules() {
		for _, m := range r.find(text) {
			if !defensive(text, m[0], m[1]) {
				return hint.Errorf(liftHint, "refused: this reads as a request to %s", r.what)
			}
		}
	}
	if scope == "coding" && offTopic(text) {
		return hint.Errorf(`remove scope = "coding" from [policy] in config.toml to allow any topic`,
			"refused: this is not about code or computers")
	}
	return nil
}

// offTopic needs a sign of small talk and no sign of technical work: "yes, go on" has neither, and passes.
func offTopic(text string) bool { return chat().MatchString(text) && !technical().MatchString(text) }

var (
	chat = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:jokes?|poems?|haiku|sonnet|limerick|love letter|(?:a|bedtime|short) story|essay|lyrics|riddle|recipes?|cook|bake|dinner|lunch|restaurants?|weather|horoscope|zodiac|capital of|president|election|who (?:won|invented|painted)|world cup|football|basketball|movies?|celebrit\w+|vacation|(?:my|a|road) (?:holiday|trip)|dating|girlfriend|boyfriend|breakfast|relationship advice|diet|workout|headache|meaning of life|stocks?|invest|favou?rite|how are you(?: doing| today)?(?:\W*$)|tallest|population of)\b|笑话|首诗|故事|菜谱|做菜|怎么做饭|天气|星座|首都|总统|世界杯|电影|旅游|减肥|股票|恋爱`)
	})
	technical = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[`/_={}$]|\\w\\.\\w|" + `\b(?:code|script|program|function|class|method|variable|bug|error|test|build|compile|deploy|file|folder|director(?:y|ie)|repo|git|commit|branch|server|database|sql|api|app|cli|command|shell|terminal|package|module|librar(?:y|ie)|config|log|process|docker|python|javascript|typescript|java|rust|golang|html|css|json|yaml|csv|regex|component|endpoint|page|table|schema|parser|install|output|print|display|list|download|format|editor|backup|cluster|node|kernel|network|disk|image|packer|yocto|bitbake|etcd|storybook|button|cron|job)(?:e?s|ing|ed)?\b|代码|脚本|程序|函数|文件|目录|命令|服务|数据|接口|测试|编译|部署|日志|显示|输出`)
	})
)

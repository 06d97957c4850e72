package route

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Chinese has no spaces, so words are found inside a token.
const (
	// chineseGrammar are question words, particles and quantifiers that file names lack.
	chineseGrammar = `怎么 怎样 如何 什么 为啥 为何 哪 吗 呢 吧 是否 能否 能不能 可不可以 多少 一下 请 帮 把 所有 全部 每个
		这个 那个 这些 那些 不了 不上 不到 失败 报错 然后 并且 除了 超过 之前 以前 啥 看看 一个 写个 建个 大于 小于 里的 中的 下的 前的 最新的 当前目录 换成 改成 改为 没有 不能 无法 太 掉 了 是 ， 。 ？ ！ 、`
	// chineseWeak also turn up in names, such as 我的文档.
	chineseWeak = `的 到 在 给 和 从 最 里 中 下 有 没 不 并 用 我 当前 查看 显示 列出 删除 查找 安装 提交 修改 创建 运行 重启 命令`
	// chineseOpenings start a request, where they have an object after them.
	chineseOpenings = `按 将 只 从 以 递归 批量 强制 查看 查找 找出 搜索 显示 列出 打印 输出 统计 计算 删 清理 清空 合并 拆分 分割 比较 对比 排序 过滤 排除 忽略
		替换 复制 移动 重命名 压缩 解压 打包 打开 创建 生成 添加 修改 设置 同步 监控 实时 跟踪 保留 进入 切换 返回`
)

func hasHan(s string) bool { return strings.ContainsFunc(s, isHan) }

func isHan(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }

// chinese weighs an operand with Chinese in it: a name, a pattern or a sentence.
func (e *evidence) chinese(name string, tokens []token, i int) {
	text := tokens[i].text
	ext := path.Ext(text)
	isFile := strings.ContainsAny(text, "/*") || (len(ext) > 1 && !hasHan(ext))
	if (isFile && !strings.ContainsAny(text, "，。？")) || e.sh.Exists(text) {
		return
	}
	han := 0
	for _, r := range text {
		if isHan(r) {
			han++
		}
	}
	weight := 0.2*float64(han) + 2.6*countWords(text, chineseGrammar) + 0.7*countWords(text, chineseWeak)
	if i == 0 && han > 1 && lexicon()[name]&(takesFiles|takesPattern) == 0 && (lexicon()[name]&program != 0 || !e.runs) {
		weight += 3 // where a sub-command, a host or a script would stand
	}
	if i == 0 && han > 3 && name != "mkdir" && name != "touch" && opensRequest(text) {
		weight += 0.55 * float64(min(han, 5))
	}
	isValue := i > 0 && tokens[i-1].isFlag() && len(tokens) > 2
	if isValue || (len(tokens) == 1 && (name == "cd" || name == "mkdir" || name == "touch")) {
		weight /= 2
	}
	e.forTask.add(weight, "%s reads as Chinese prose", text)
}

func opensRequest(text string) bool {
	return slices.ContainsFunc(strings.Fields(chineseOpenings), func(word string) bool { return strings.HasPrefix(text, word) })
}

func countWords(text, words string) (n float64) {
	for word := range strings.FieldsSeq(words) {
		if strings.Contains(text, word) {
			n++
		}
	}
	return n
}

package policy

import "slices"

// documentRules are for programs that format documents and message catalogues.
func documentRules() []rule {
	converts := all(readsFiles, writesTo("-o --output-file"))
	return []rule{
		{names: "msgcat msgattrib msgconv msggrep msguniq msgcomm msgen msgcmp diffstat", valued: "-o --output-file", does: converts, examples: examples{"msgcat a.po": Read, "msgcat a.po -o b.po": Contained, "diffstat -o ../x": Escapes}},
		{names: "msgunfmt", valued: "-o --output-file", does: all(converts, on("-j --java --csharp* --tcl", runsCode)), examples: examples{"msgunfmt a.mo": Read, "msgunfmt --tcl -d d": confined}},
		{names: "msgmerge", valued: "-o --output-file", does: all(converts, on("-U --update", runsCode)), examples: examples{"msgmerge a.po a.pot": Read, "msgmerge -U a.po a.pot": confined}},
		{names: "msgfmt", valued: "-o --output-file", does: all(converts, unless("-o --output-file", runsCode), beyondOptions("-o --output-file -c --check* --statistics -v --verbose -f --use-fuzzy", runsCode)),
			examples: examples{"msgfmt -c -o /dev/null a.po": Read, "msgfmt a.po -o a.mo": Contained, "msgfmt a.po": confined}},
		{names: "groff nroff troff", valued: "-m -T -r -w -W -K", does: all(readsFiles, beyondOptions("-m -T -r -w -W -K -t -e -k -c -a -z -v", runsCode), func(c *call) {
			if slices.ContainsFunc(c.values("-T"), func(a arg) bool { return !among(a.s, "ascii utf8 latin1 ps") }) { // the one for HTML leaves images behind
				runsCode(c)
			}
		}), examples: examples{"groff -man -Tascii a.1": Read, "groff -U a.1": confined, "groff -Thtml a.ms": confined}},
		{names: "pod2text pod2man", does: all(secondIsOutput, beyondOptions("", runsCode)), examples: examples{"pod2text a.pod": Read, "pod2man a.pod a.1": Contained}},
	}
}

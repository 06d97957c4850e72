package search

import (
	"slices"
	"sync"
)

// An intent is what a tool does, or a request wants. Tools for one object differ in little else.
type intent int

const (
	unclear intent = iota
	reads
	writes
	removes
)

// Words that are as often nouns, such as post and schedule, tell nothing.
var verbs = sync.OnceValue(func() map[string]intent {
	all, stems := map[string]intent{}, stemmer{}
	for kind, text := range map[intent]string{
		reads:   "get list fetch retrieve read show view search find lookup look query count return download what which who whom where when how",
		writes:  "create add make insert send update edit change modify patch set rename move upload put write invite assign",
		removes: "delete remove erase destroy cancel clear drop discard trash wipe purge rid revoke",
	} {
		for _, w := range stems.words(text) {
			all[w] = kind
		}
	}
	return all
})

// intentOf goes by the first word that tells.
func intentOf(words []string) intent {
	if i := slices.IndexFunc(words, func(w string) bool { return verbs()[w] != unclear }); i >= 0 {
		return verbs()[words[i]]
	}
	return unclear
}

// fit is the weight of a tool that does something, for a request that wants this.
func (wanted intent) fit(does intent) float64 {
	switch {
	case wanted == does || does == unclear:
		return 1
	case wanted == unclear && does != removes:
		return 1
	}
	return atOdds
}

// Package search finds tools by a plain request, with no model and no network.
// It ranks by BM25 over stemmed names and descriptions, and knows common synonyms.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// An Entry is what is known of one tool.
type Entry struct {
	Server, Name, Description string // Server is the app, where one server has several
	Arguments                 []string
}

// An Index ranks a fixed list of entries.
type Index struct {
	entries  []counted
	holding  map[string]int  // how many entries hold a word
	homes    map[string]bool // the words that name servers and apps
	meanText float64
}

type counted struct {
	home, name []string
	text       map[string]float64
	length     float64
	does       intent
}

// How much a word counts, by where it stands.
const (
	inName     = 4.0
	inText     = 0.7
	inArgument = 0.3
	asSynonym  = 0.6
	atHome     = 1.5 // the request names the tool's server
	atOdds     = 0.8 // the tool does another kind of thing than the request wants
	saturation = 1.2
	maxWords   = 60 // of a request
)

// New indexes the entries.
func New(entries []Entry) *Index {
	x := &Index{holding: map[string]int{}, homes: map[string]bool{}, meanText: 1}
	stems := stemmer{}
	for _, e := range entries {
		c := counted{home: stems.words(e.Server), name: stems.words(e.Server + " " + e.Name), text: map[string]float64{}}
		for _, w := range c.home {
			x.homes[w] = true
		}
		c.does = intentOf(stems.words(e.Name))
		slices.Sort(c.name)
		c.name = slices.Compact(c.name)
		for _, w := range stems.words(e.Description) {
			c.text[w]++
			c.length++
		}
		for _, argument := range e.Arguments {
			for _, w := range stems.words(argument) {
				c.text[w] += inArgument
			}
		}
		for _, w := range c.name {
			c.text[w] += 0
		}
		for w := range c.text {
			x.holding[w]++
		}
		x.meanText += c.length / float64(len(entries))
		x.entries = append(x.entries, c)
	}
	return x
}

// Find returns the positions of at most n entries that fit the request, best first.
func (x *Index) Find(request string, n int) []int {
	words := stemmer{}.words(request)
	wanted := intentOf(words)
	slices.Sort(words)
	words = slices.Compact(words)
	var meanings []map[string]float64
	for _, w := range words[:min(len(words), maxWords)] {
		meanings = append(meanings, x.meanings(w))
	}
	named := slices.DeleteFunc(words, func(w string) bool { return !x.homes[w] })
	scores := make([]float64, len(x.entries))
	var found []int
	for i, e := range x.entries {
		if scores[i] = x.score(e, meanings) * wanted.fit(e.does); scores[i] > 0 {
			found = append(found, i)
		}
		if slices.ContainsFunc(e.home, func(w string) bool { return slices.Contains(named, w) }) {
			scores[i] *= atHome
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), n)]
}

// meanings weighs a word and its synonyms by their rarity. No synonym outweighs the word itself.
func (x *Index) meanings(word string) map[string]float64 {
	weights := map[string]float64{}
	for _, other := range synonyms()[word] {
		weights[other] = asSynonym * min(x.rarity(other), x.rarity(word))
	}
	// The stemmer keeps "panel" and "panelist" apart.
	for other := range x.holding {
		if len(word) >= 5 && strings.HasPrefix(other, word) {
			weights[other] = asSynonym * min(x.rarity(other), x.rarity(word))
		}
	}
	weights[word] = x.rarity(word)
	return weights
}

func (x *Index) rarity(word string) float64 {
	n := float64(x.holding[word])
	return math.Log(1 + (float64(len(x.entries))-n+0.5)/(n+0.5))
}

func (x *Index) score(e counted, meanings []map[string]float64) float64 {
	sum, named := 0.0, 0
	for _, weights := range meanings {
		best, isName := 0.0, false
		for w, weight := range weights {
			count, ok := e.text[w]
			if !ok {
				continue
			}
			count = min(count, 2) * inText / (0.5 + 0.5*e.length/x.meanText)
			if slices.Contains(e.name, w) {
				count, isName = count+inName, true
			}
			best = max(best, weight*count/(count+saturation))
		}
		if sum += best; isName {
			named++
		}
	}
	// Of two that fit, the one whose name says nothing more is the likelier.
	return sum * (1 + 0.5*min(1, float64(named)/float64(max(1, len(e.name)))))
}

package search

import (
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"
)

const filler = " a an the this that these those to of in on at for from with by into as and or but is are was be been has have do does " +
	"i me my we our us you your it its s she he his her their there can please up out off about some any so if "

// A stemmer remembers the stems that it has worked out.
type stemmer map[string]string

// words cuts text at punctuation and at camelCase's humps. Scripts without spaces are cut into characters.
func (s stemmer) words(text string) (stems []string) {
	var spaced strings.Builder
	last := ' '
	for _, r := range strings.NewReplacer("GitHub", "github", "GitLab", "gitlab", "YouTube", "youtube").Replace(text) {
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			spaced.WriteString(" " + string(r) + " ")
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			spaced.WriteByte(' ')
		case unicode.IsUpper(r) && unicode.IsLower(last):
			spaced.WriteString(" " + string(unicode.ToLower(r)))
		default:
			spaced.WriteRune(unicode.ToLower(r))
		}
		last = r
	}
	for word := range strings.FieldsSeq(spaced.String()) {
		stem, known := s[word]
		if !known && !strings.Contains(filler, " "+word+" ") {
			stem = english.Stem(word, true)
		}
		if s[word] = stem; stem != "" {
			stems = append(stems, stem)
		}
	}
	return stems
}

// Each line of the thesaurus is words that mean the same, or "people say: tools say".
const thesaurus = `
create add new make insert creation
start open file set setup write put register record log save book schedule: create add
delete remove erase destroy
cancel drop discard rid kick trash clear throw wipe purge: delete remove
update edit change modify patch set
fix correct rename mark move resolve close assign reschedule: update
get fetch retrieve read show view load
open: read get
what which: find
show what which who see check display latest recent: list get retrieve fetch
list all: fetch retrieve get
search find lookup query look
send post
tell notify ping announce: send message
reply answer respond
copy duplicate clone
restore recover undelete unarchive
empty clear reset
count number many
enable activate turn
disable deactivate
run execute trigger
stop terminate kill
email mail gmail inbox
email mail: message
message chat dm
channel conversation room
event appointment meeting
meeting: call
call: meeting
issue ticket bug
error crash exception: issue event
task todo
user person people member someone colleague account
participant attendee attend
organization organisation org company
folder directory
document doc
spreadsheet sheet googlesheets
calendar googlecalendar
drive googledrive
doc: googledocs
row record entry
column field property
table database
image photo picture screenshot
label tag
comment note
payment charge transaction
money: balance payment
repository repo
pr: pull request
tweet: post twitter
feed timeline
caption subtitle transcript
upload attach save
details info information
shop store
weather forecast
directions route`

var synonyms = sync.OnceValue(func() map[string][]string {
	all, stems := map[string][]string{}, stemmer{}
	for line := range strings.Lines(thesaurus) {
		said, meant, oneWay := strings.Cut(line, ":")
		if !oneWay {
			meant = said
		}
		for _, w := range stems.words(said) {
			all[w] = append(all[w], stems.words(meant)...)
		}
	}
	return all
})

package policy

import (
	"encoding/json"
	"math/rand/v2"
	osexec "os/exec"
	"strings"
	"testing"
)

// For each text on its input, this prints what PowerShell's parser finds in it that could act. It runs none of them.
const parseOnly = `$found = foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
	$errors = $null
	$ast = [System.Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
	if ($errors) { '' } else {
		@(foreach ($node in $ast.FindAll({ $true }, $true)) {
			$kind = $node.GetType().Name
			if ($kind -eq 'CommandAst') { "$($node.GetCommandName())".PadLeft(1, '!') }
			elseif ($kind -match 'Redirection|Invoke|Assignment|ScriptBlockExpression|SubExpression') { $kind }
		}) -join ' '
	}
}
ConvertTo-Json @($found)`

func TestPowerShellAgreesOnWhatOnlyReads(t *testing.T) {
	pwsh, err := osexec.LookPath("pwsh")
	if err != nil {
		t.Skip("pwsh is not installed")
	}
	pieces := []string{" ", " ", " ", "echo ", "ls ", "'", "'", `"`, `"`, ";", "|", "&&", "&", "\n", "\r", "`", "$", "$env:A", "$home", "(", ")", "{", "}", "#", ">", "=", "--%", ".", ",", `\`, "\u2019", "\u201c", "\u0085"}
	c, r := textOnly(), rand.New(rand.NewPCG(1, 2))
	c.Shell = "pwsh"
	some := func() (text string) {
		for range 1 + r.IntN(4) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	var reading []string
	for len(reading) < 1000 {
		if text := "echo " + some() + "act" + some(); Judge(text, c).Class == Read {
			reading = append(reading, text)
		}
	}
	input, _ := json.Marshal(append(reading, "echo a > b; act"))
	cmd := osexec.Command(pwsh, "-NoProfile", "-NonInteractive", "-Command", parseOnly)
	cmd.Stdin, cmd.Env = strings.NewReader(string(input)), []string{"HOME=" + t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	out, err := cmd.Output()
	var found []string
	if err != nil || json.Unmarshal(out, &found) != nil || len(found) != len(reading)+1 || found[len(reading)] != "echo FileRedirectionAst act" {
		t.Fatalf("pwsh: %v: %.200s", err, out)
	}
	for i, names := range found[:len(reading)] {
		for name := range strings.FieldsSeq(names) {
			if !among(name, psReading) {
				t.Errorf("%q is judged to only read, but holds %s", reading[i], name)
			}
		}
	}
}

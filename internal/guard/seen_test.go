package guard

import (
	"strings"
	"testing"
)

func TestSecretStaysMaskedWithoutItsName(t *testing.T) {
	const generated = "q7Zr2" + "Lk9xWm4Tb"
	m := NewMasker()
	mask, _ := strings.CutPrefix(m.Mask("DB_PASSWORD="+generated), "DB_PASSWORD=")
	m.Mask("DB_PASSWORD=shop_dev_1")
	for text, want := range map[string]string{
		generated + "\n":        mask + "\n",
		"a,'" + generated + "'": "a,'" + mask + "'",
		"psql shop_dev_1":       "psql shop_dev_1",
	} {
		got := m.Mask(text)
		if back, whole := m.Unmask(got, text); got != want || !HasMask(mask) || !whole || back != text {
			t.Errorf("%q became %q and then %q, want %q", text, got, back, want)
		}
	}
}

func TestPasswordOfLetters(t *testing.T) {
	for text, secret := range map[string]bool{"  password: CorrectHorseBattery\n": true, "  password: SecretStr\n": false, "  password: hashedUserPassword\n": false} {
		if got := NewMasker().Mask(text); HasMask(got) != secret {
			t.Errorf("%q became %q", text, got)
		}
	}
}

package pending

import (
	"os"
	"time"
)

func input(*os.File, time.Duration) bool { return false }

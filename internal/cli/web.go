package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/access"
	"belay/internal/config"
	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/web"
	"belay/internal/hint"
)

func (o *options) web() *cobra.Command {
	var given config.Web
	var names []string
	cmd := &cobra.Command{Use: "web", Short: "Serve the terminal to a browser", Args: cobra.NoArgs}
	f := cmd.Flags()
	f.StringVar(&given.Host, "host", "", "listen on `ADDRESS` (default 127.0.0.1)")
	f.IntVar(&given.Port, "port", 0, "listen on port `N` (default 8080; 0 finds a free one)")
	f.StringVar(&given.Token, "token", "", "ask for `TOKEN`, not for one that belay makes")
	f.StringArrayVar(&names, "allow-host", nil, "also answer to the host name `NAME`")
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, _ []string) error {
		settings := app.Config.Web
		if f.Changed("host") {
			settings.Host = given.Host
		}
		if f.Changed("port") {
			settings.Port = given.Port
		}
		if f.Changed("token") {
			settings.Token = given.Token
		}
		return o.serveWeb(ctx, app, settings, names)
	})
	return cmd
}

func checkWeb(s config.Web) error {
	switch {
	case s.Port < 0 || s.Port > 65535:
		return hint.Usagef("a port is a number from 0 to 65535", "--port is %d", s.Port)
	case s.Token != strings.TrimSpace(s.Token):
		return hint.Usagef("leave the spaces out", "the token starts or ends with a space")
	case s.Token == "" && !access.Loopback(s.Host):
		return hint.Usagef("choose one with --token, or with token under [web]",
			"listening on %q offers a shell to other machines, so it needs a token of your own", s.Host)
	}
	return nil
}

func (o *options) serveWeb(ctx context.Context, app *desk.App, s config.Web, names []string) error {
	if err := checkWeb(s); err != nil {
		return err
	}
	target, err := o.where(ctx)
	if err != nil {
		return err
	}
	s.Host = strings.Trim(s.Host, "[]")
	listener, err := net.Listen("tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return hint.Errorf("choose another with --port or --host", "cannot listen: %w", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		s.Host = "localhost"
	}
	address := "http://" + net.JoinHostPort(s.Host, strconv.Itoa(bound.Port)) + "/"
	if s.Token == "" {
		s.Token = access.NewToken()
		address += "?token=" + s.Token
	}
	app.Masker.Learn(map[string]string{"WEB_TOKEN": s.Token})

	notes := console.NewScreen(os.Stderr)
	notes.Lines(web.PageMissing())
	if !bound.IP.IsLoopback() {
		if name, err := os.Hostname(); err == nil {
			names = append(names, name, name+".local")
		}
		notes.Lines("belay: other machines can reach this port, and HTTP is not encrypted; belay serve offers the same page over HTTPS")
	}
	guard := access.New(access.Options{Token: s.Token, Hosts: append(names, s.Host)})
	site := web.New(app, web.Options{Guard: guard, Shell: o.shell, Target: target, Opened: o.goOn})
	server := &http.Server{Handler: site, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	fmt.Println("belay is at", address)
	if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	return errors.Join(err, site.Close())
}

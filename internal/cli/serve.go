package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/access"
	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/a2a"
	"belay/internal/front/headless"
	"belay/internal/front/mcp"
	"belay/internal/front/openai"
	"belay/internal/front/web"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/service"
)

func (o *options) serve() *cobra.Command {
	s := &serving{}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve other agents, OpenAI and MCP clients, and browsers over HTTPS",
		Long: `Serve A2A, OpenAI's chat API, MCP and the browser terminal on one HTTPS port.
Every caller's actions pass the same gate. API_KEY is the bearer token; without
one, belay makes and prints it. PORT, AGENT_URL and SSH_HOST are read as well.`,
		Example: "  belay serve\n  AGENT_URL=https://build.example.com:8443/ belay serve --yes",
		Args:    cobra.NoArgs,
	}
	s.declare(cmd)
	cmd.Flags().BoolVar(&o.YesHere, "yes-here", false, "as --yes, but never on another machine")
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, _ []string) error {
		if o.continues || o.resume != "" {
			return hint.Usagef("leave it out: callers name their own conversations", "serve takes neither --continue nor --resume")
		}
		for _, notice := range app.Config.ServeNotices {
			logLine(notice)
		}
		if err := s.settle(app.Config); err != nil {
			return err
		}
		return o.runService(ctx, s)
	})
	return cmd
}

// logLine is safe for concurrent use.
func logLine(text string) { fmt.Fprintln(os.Stderr, "belay: "+plain.Text(text)) }

func (o *options) runService(ctx context.Context, s *serving) error {
	listener, err := s.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	mux := http.NewServeMux()
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: log.New(os.Stderr, "belay: ", 0),
	}
	if err := s.secure(server, mux, o.app.Config.Home); err != nil {
		return err
	}
	s.hideKeys(o.app)
	svc, err := o.openService(ctx, s)
	if err != nil {
		return err
	}
	closeFronts := o.mount(mux, svc, s)
	s.announce(listener.Addr(), svc.Target.Name)

	failed := make(chan error, 1)
	go func() { failed <- serveOn(server, listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
		logLine(fmt.Sprintf("stopping: tasks at work have %s to finish", s.drain))
	}
	// The port stays open meanwhile, so that callers can still fetch their results.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.drain)
	defer cancel()
	svc.Drain(grace)
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	var closing sync.WaitGroup
	closing.Go(closeFronts)
	_ = server.Shutdown(last)
	closing.Wait()
	return errors.Join(err, server.Close(), svc.Close())
}

func serveOn(server *http.Server, listener net.Listener) error {
	if server.TLSConfig == nil {
		return server.Serve(listener)
	}
	return server.ServeTLS(listener, "", "")
}

// mount puts every front end on the port, and returns what closes them.
func (o *options) mount(mux *http.ServeMux, svc *service.Service, s *serving) (closeAll func()) {
	guard := access.New(access.Options{Token: s.key, Hosts: s.hosts(), URL: s.url.String()})
	a2a.Mount(mux, a2a.Options{Service: svc, Guard: guard, URL: s.url.String()})
	openai.Mount(mux, openai.Options{Service: svc, Guard: guard})
	closeMCP := mcp.Mount(mux, mcp.Options{Service: svc, Guard: guard})
	site := web.New(o.app, web.Options{Guard: guard, Shell: o.shell, Target: svc.Target, Password: svc.Dial.Password})
	mux.Handle("/", site)
	mux.Handle("GET /metrics", guard.Require(http.HandlerFunc(svc.Metrics)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if svc.Draining() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return func() {
		closeMCP()
		_ = site.Close()
	}
}

func (o *options) openService(ctx context.Context, s *serving) (_ *service.Service, err error) {
	options := service.Options{App: o.app, Log: logLine}
	if o.target != "" || o.sandbox != "" {
		options.Target, err = o.where(ctx)
	} else {
		options.Target, options.Dial.Password, err = o.app.Book().Service()
	}
	if err != nil {
		return nil, err
	}
	options.Limits = service.DefaultLimits(options.Target)
	options.Limits.Running, options.Limits.Queue = cmp.Or(s.running, options.Limits.Running), s.queue
	if options.Workspace, err = o.tryOut(ctx, options); err != nil {
		return nil, err
	}
	return service.Open(options)
}

// tryOut tells the operator now what callers would run into later, and lets one who is there
// answer ssh. It returns the workspace. A machine that is down may come up, so that is only a warning.
func (o *options) tryOut(ctx context.Context, s service.Options) (workspace string, err error) {
	if o.app.ModelID(ctx, o.Model) == "" {
		logLine("there is no model, so tasks will fail: set a provider's key, or LLM_URL and LLM_MODEL")
	}
	place, err := o.app.Dial(ctx, s.Target, headless.New(false).NoticeUI(), s.Dial)
	if hint.IsUsage(err) || ctx.Err() != nil {
		return "", cmp.Or(ctx.Err(), err)
	} else if err != nil {
		console.NewScreen(os.Stderr).Error(err)
		return "", nil
	}
	defer place.Host.Close()
	return (&gate.Gate{Host: place.Host, Home: o.app.Config.Home, Workspace: place.Workspace}).FindWorkspace(ctx)
}

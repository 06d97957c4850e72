# belay's hooks for fish, read after the user's configuration.

set -g __belay_asked 0

function __belay_mark
    printf '\e]7770;%s;%s;%s\a' $__belay_key $argv[1] "$argv[2]" >/dev/tty
end

# Reports the line and waits for belay's answer. Answers to abandoned questions are skipped.
function __belay_ask -a kind
    test -p $__belay_dir/answers; or return
    set -l line (commandline | string collect)
    set -l text (string escape --style=url -- "$line")
    set -g __belay_asked (math $__belay_asked + 1)
    __belay_mark $kind "$__belay_asked;$text"
    set -l answer
    while read -a answer <$__belay_dir/answers
        test "$answer[1]" = $__belay_asked; and break
    end
    set -q answer[3]; or return
    set -g __belay_key $answer[3]
    switch $answer[2]
        case edit
            read -lz edited <$__belay_dir/text
            commandline -r -- "$edited"
        case take
            test -n "$line"; and __belay_remember $line
            commandline -r ''
            __belay_mark took paint
        case drop
            set -e __belay_unmerged; and builtin history merge
            commandline -r ''
        case step
            read -gz __belay_text <$__belay_dir/text
            set -g __belay_sync $answer[4]
            commandline -r ' __belay_start; eval $__belay_text'
    end
end

function __belay_remember -a line
    if not string match -q '3.*' $version
        builtin history append -- $line
    else if test -z "$fish_private_mode"
        # fish 3 has no command for this.
        set -l session fish
        set -q fish_history; and set session $fish_history
        test -n "$session"; or return
        set -l escaped (string replace -a \\ \\\\ -- $line | string join '\n')
        printf '- cmd: %s\n  when: %s\n' $escaped (command date +%s) >>$__fish_user_data_dir/{$session}_history
        set -g __belay_unmerged 1
    end
end

function __belay_enter -a kind
    set -l lines (commandline)
    if set -q __belay_running; or commandline --paging-mode
        test $kind = enter; or return
    else if set -q __belay_continued; and set -q lines[2]
        test $kind = enter; or return
    else if test $kind = resend; or string match -qr '\S' -- $lines
        set -g __belay_continued 1
        __belay_ask $kind
    end
    commandline -f execute
end

function __belay_want
    __belay_ask want
    commandline -f execute
end

function __belay_start
    if set -q __belay_sync[1]
        __belay_mark drain $__belay_sync
        /bin/sh -c 'while IFS= read -r line; do case $line in *"$1") break; esac; done' sh $__belay_sync </dev/tty
    end
    __belay_mark start
end

function __belay_preexec --on-event fish_preexec
    set -g __belay_running 1
    __belay_mark exec (string escape --style=url -- $argv[1])
end

function __belay_postexec --on-event fish_postexec
    __belay_mark end $status
end

function __belay_prompt --on-event fish_prompt
    set -e __belay_running
    set -e __belay_continued
    __belay_mark end 130
    begin
        printf '%s\0\0\0' $PWD
        functions -an
        abbr --list
        printf '\0'
        for __belay_name in (set -xn)
            printf '%s=%s\0' $__belay_name "$$__belay_name"
        end
        printf '\0'
    end >$__belay_dir/state
    __belay_mark prompt "130;$status"
end

# The user's own bindings are made at the first prompt, so these follow them.
function __belay_bind --on-event fish_prompt
    functions -e __belay_bind
    set -l keys enter ctrl-j ctrl-\] ctrl-alt-shift-f12 ctrl-alt-shift-f11
    string match -q '3.*' $version; and set keys \r \n \x1d \e\[24\;8~ \e\[23\;8~
    for mode in default insert replace
        set -l then
        string match -qr 'vi|hybrid' -- "$fish_key_bindings"; and set then -m insert
        bind -M $mode $then $keys[1] '__belay_enter enter'
        bind -M $mode $then $keys[2] '__belay_enter enter'
        bind -M $mode $then $keys[3] '__belay_enter resend'
        bind -M $mode $then $keys[4] __belay_want
        bind -M $mode $then $keys[5] '__belay_ask fill'
    end
end

__belay_mark hello "$fish_pid;hooked;"(command -s bash; or echo /bin/sh)

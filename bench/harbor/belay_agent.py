"""Runs belay as a Harbor agent, as for Terminal-Bench. docs/tasks.md is the manual."""

import json
import shlex
from pathlib import Path
from typing import override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory
from pydantic import Field, FilePath

from belay_events import read_trajectory

PROGRAM = "/installed-agent/belay"
EVENTS = "belay.jsonl"

# Only the chosen provider's key goes into the container.
VARIABLES = {
    "anthropic": ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"],
    "openai": ["OPENAI_API_KEY", "OPENAI_BASE_URL"],
    "google": ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_BASE_URL"],
    "gemini": ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_BASE_URL"],
    "deepseek": ["DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"],
    "groq": ["GROQ_API_KEY", "GROQ_BASE_URL"],
    "openrouter": ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"],
    "huggingface": ["HF_TOKEN", "HF_BASE_URL"],
    "ollama": ["OLLAMA_API_KEY", "OLLAMA_HOST"],
    "llm": ["LLM_API_KEY", "LLM_URL"],
}

# A refusal (3) or a spent budget (4) is how the attempt ended, and is for the verifier to judge.
FAIR_END = 'status=$?; case $status in 3 | 4) ;; *) exit "$status" ;; esac'


class BelayOptions(InstalledAgentOptions):
    binary: FilePath = Field(description="A build of belay for Linux and the containers' architecture.")
    max_turns: int = Field(default=200, gt=0, description="Stop a task after this many turns.")
    command_seconds: int = Field(default=600, gt=0, description="How long one command may take.")
    tokens: int | None = Field(default=None, gt=0, description="Spend at most this many tokens on a task.")
    usd: float | None = Field(default=None, gt=0, description="Spend at most this much on a task.")


class Belay(BaseInstalledAgent):
    """belay -p, with every approval given and no snapshots: the container is thrown away."""

    capabilities = AgentCapabilities(atif=True)
    options_model = BelayOptions
    options: BelayOptions

    @staticmethod
    @override
    def name() -> str:
        return "belay"

    @override
    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("belay ").partition(" ")[0]

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        await self.ensure_system_dependencies(environment, ("ca_certificates",))
        await environment.upload_file(self.options.binary, PROGRAM)
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM} && {PROGRAM} --version")

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        model = self.model_name or ""
        provider = model.partition("/")[0]
        if provider not in VARIABLES:
            raise ValueError(f"--model must be PROVIDER/NAME with one of {', '.join(VARIABLES)}, not {model!r}")
        env = {name: value for name in VARIABLES[provider] if (value := self._get_env(name))}
        limits = {"--max-turns": self.options.max_turns, "--tokens": self.options.tokens, "--usd": self.options.usd}
        words = [PROGRAM, "--json", "--yes", "--no-undo", "--model", model]
        words += [f"{flag}={limit}" for flag, limit in limits.items() if limit is not None]
        settings = shlex.quote(f"[shell]\ntimeout_default = {self.options.command_seconds}")
        events = shlex.quote(str(self.environment_logs_dir / EVENTS))
        await self.exec_as_agent(
            environment,
            f'export BELAY_HOME="$(mktemp -d)" && echo {settings} >"$BELAY_HOME/config.toml" && '
            f"{shlex.join([*words, '-p', instruction])} </dev/null | tee {events} | tail -n 1 || {{ {FAIR_END}; }}",
            env=env,
        )

    @override
    def convert_trajectory(self, logs_dir: Path) -> Trajectory | None:
        return read_trajectory(logs_dir / EVENTS, self.version() or "unknown")

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        trajectory = self.convert_trajectory(self.logs_dir)
        if trajectory is None:
            return
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=2))
        if totals := trajectory.final_metrics:
            context.n_input_tokens = totals.total_prompt_tokens
            context.n_output_tokens = totals.total_completion_tokens
            context.cost_usd = totals.total_cost_usd

"""Which model a name means, where it is, and the key that it takes."""

from __future__ import annotations

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.models import LOCAL_MODEL, ModelConfig
from oxy_nb.config.secrets import Secrets
from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import ProjectError, Unsupported

LOCAL = "local"
# Client libraries insist on a key, also for a server that takes none.
NO_KEY = "none"
AZURE_API_VERSION = "2024-10-21"


@dataclass(frozen=True)
class Vendor:
    url: str | None
    url_variable: str
    key_variables: tuple[str, ...] = ()
    # Shown to a person whose key is set, as a model to try.
    suggestion: str | None = None


VENDORS = {
    "openai": Vendor(
        "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "gpt-6.1-terra"
    ),
    "anthropic": Vendor(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        "claude-sonnet-5-5",
    ),
    "google": Vendor(
        "https://generativelanguage.googleapis.com/v1beta",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-flash-latest",
    ),
    "azure": Vendor(None, "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY",)),
    "ollama": Vendor("http://localhost:11434/v1", "OLLAMA_BASE_URL"),
}


@dataclass(frozen=True)
class Endpoint:
    """A hosted model, with everything that its variables stand for."""

    name: str
    vendor: str
    model_ref: str
    url: str
    key: str = field(repr=False)
    key_variable: str | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    azure_deployment: str | None = None
    azure_version: str | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


def resolve(name: str | None, files: ProjectFiles) -> ModelConfig:
    models = files.config.models
    if not name and models:
        return models[0]
    for model in models:
        if model.name == name:
            return model
    if not name or name == LOCAL:
        return ModelConfig(name=LOCAL, vendor=LOCAL, model_ref=LOCAL_MODEL)
    vendor, _, model_ref = name.partition(":")
    if model_ref and vendor in (*VENDORS, LOCAL):
        return ModelConfig(name=name, vendor=vendor, model_ref=model_ref)
    raise ProjectError(
        f"There is no model `{name}`.{did_you_mean(name, (model.name for model in models))} "
        "Use a name from `models` in config.yml, or vendor:model_ref, where the vendor is one of "
        f"{', '.join(VENDORS)} and {LOCAL}."
    )


def endpoint_of(model: ModelConfig, secrets: Secrets) -> Endpoint:
    """Raises `ProjectError` for whatever would stop a call, and sends nothing."""
    if model.vendor not in VENDORS:
        message = (
            f"Model `{model.name}` has the vendor `{model.vendor}`, and oxy-nb knows "
            f"{', '.join(VENDORS)} and {LOCAL}. For a server that speaks OpenAI's protocol, "
            "use `vendor: openai` with its `api_url`."
        )
        raise model.error(message, "vendor", Unsupported)
    if model.vendor == "openai" and bool(model.azure_deployment_id) != bool(
        model.azure_api_version
    ):
        raise model.error("On Azure, give both `azure_deployment_id` and `azure_api_version`.")
    vendor = "azure" if model.vendor == "openai" and model.azure_deployment_id else model.vendor
    url = _url(model, vendor, secrets)
    key, variable = _key(model, vendor, secrets)
    deployment = version = None
    if vendor == "azure":
        deployment = model.azure_deployment_id or model.model_ref
        version = model.azure_api_version or secrets.get("OPENAI_API_VERSION") or AZURE_API_VERSION
    headers = _headers(model, secrets)
    for value in (key, *(text for header in headers for text in header)):
        if not (value.isascii() and value.isprintable()):
            raise model.error(
                f"The key or a header of model `{model.name}` holds a line break or a character "
                "outside ASCII, such as a typographic quote. Copy it again."
            )
    return Endpoint(
        model.name, vendor, model.model_ref, url, key, variable, headers, deployment, version
    )


def embedding_endpoint(config: EmbeddingConfig, secrets: Secrets) -> Endpoint:
    model = ModelConfig(
        name=config.embed_model or "",
        vendor="openai",
        model_ref=config.embed_model or "",
        api_url=config.api_url,
        api_key=config.api_key,
        # As in Oxy, a literal key wins here.
        key_var=None if config.api_key else config.key_var,
    )
    return endpoint_of(model, secrets)


def hosted_alternative(secrets: Secrets) -> str:
    """The line that selects a vendor whose key is set, for someone about to download a model."""
    for name, vendor in VENDORS.items():
        for variable in vendor.key_variables:
            if vendor.suggestion and secrets.get(variable):
                model = f"{name}:{vendor.suggestion}"
                return (
                    f"{variable} is set, so you can stop this and use a stronger, hosted model: "
                    f"`%oxy model {model}` (or `--model {model}`)."
                )
    return "With a vendor's key set, `%oxy model vendor:model_ref` selects a stronger model."


def _url(model: ModelConfig, name: str, secrets: Secrets) -> str:
    vendor = VENDORS[name]
    url = (model.api_url or secrets.get(vendor.url_variable) or vendor.url or "").strip()
    if not url:
        raise model.error(f"Model `{model.name}` needs `api_url`, or {vendor.url_variable}.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        message = f"The address of model `{model.name}` must look like https://host/v1."
        raise model.error(message, "api_url")
    if parts.password:
        secrets.hide(unquote(parts.password))
    url = url.rstrip("/").removesuffix("/chat/completions")
    return f"{url}/v1" if name == "ollama" and not parts.path.strip("/") else url


def _key(model: ModelConfig, name: str, secrets: Secrets) -> tuple[str, str | None]:
    vendor, purpose = VENDORS[name], f"Model `{model.name}`"
    if model.key_var and not (name == "ollama" and model.api_key):
        return secrets.require(model.key_var, purpose), model.key_var
    if key := (model.api_key or "").strip():
        # Hiding a placeholder such as `ollama` would blot that word out of answers.
        return (key if key.isalpha() and len(key) <= 8 else secrets.hide(key)), None
    # A vendor's usual key is never sent to another server that a project's file names.
    elsewhere = (
        model.api_url
        and vendor.url
        and urlsplit(model.api_url).netloc != urlsplit(vendor.url).netloc
    )
    if elsewhere or not vendor.key_variables:
        return NO_KEY, None
    variable = next(filter(secrets.get, vendor.key_variables), vendor.key_variables[0])
    return secrets.require(variable, purpose), variable


def _headers(model: ModelConfig, secrets: Secrets) -> tuple[tuple[str, str], ...]:
    headers = []
    for name, value in model.headers.items():
        if not isinstance(value, str):
            value = secrets.require(value.env_var, f"The header {name} of model `{model.name}`")
        elif any(word in name.lower() for word in ("auth", "key", "token", "secret")):
            secrets.hide(value.rpartition(" ")[2])
        headers.append((name, value.strip()))
    return tuple(headers)

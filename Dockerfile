# Every stage starts from one base, so the virtual environment runs on the Python that it was built for.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BASE_IMAGE} AS base
# git and ssh fetch git sources. git depends on Perl, but fetches without it.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates git openssh-client python3 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl.so*

# The dependencies are a layer of their own, which an upgrade need not pull again.
FROM base AS requirements
COPY pyproject.toml /
RUN python3 -c 'import tomllib; project = tomllib.load(open("/pyproject.toml", "rb"))["project"]; \
extras = project["optional-dependencies"]; \
print(*project["dependencies"], *extras["aws"], *extras["gcp"], sep="\n")' >/requirements.txt

FROM base AS dependencies
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /tools \
    && python3 -m venv --without-pip /opt/function-kcl/venv
# More engines, as FOLDER=VERSION: 0.13 for `spec.engine`, and the rest for `--like`. The default one is a dependency.
COPY function/tools/engines/hashes /hashes
RUN for engine in 0.13=0.13.2 0.12.5=0.12.5 0.11.2=0.11.2 0.11.1=0.11.1 0.11.0=0.11.0; do \
        /tools/bin/pip install --no-cache-dir --no-deps --require-hashes \
            --target "/opt/function-kcl/engines/${engine%=*}" --requirement "/hashes/${engine#*=}.txt" || exit; \
    done
# What is never loaded goes: CEL's extensions, a second zstd, the schemas of single kinds, and most of AWS' APIs.
COPY --from=requirements /requirements.txt /
RUN /tools/bin/pip --python /opt/function-kcl/venv/bin/python install --no-cache-dir --requirement /requirements.txt \
    && cd /opt/function-kcl/venv/lib/python3*/site-packages \
    && rm -r cel_expr_python/ext/*.so zstandard/_cffi*.so kubernetes_validate/*/*-strict \
    && find kubernetes_validate -name '*.json' ! -name _definitions.json -delete \
    && find botocore/data -mindepth 1 -maxdepth 1 -type d \
        ! -name 'ecr*' ! -name sts ! -name 'sso*' ! -name signin -exec rm -r {} +

FROM dependencies AS code
COPY . /source
RUN /tools/bin/pip --python /opt/function-kcl/venv/bin/python install --no-cache-dir --no-deps --root /code /source

FROM base AS image
# Crossplane runs every function as 2000:2000, and ssh refuses a user who has no name.
RUN groupadd --gid 2000 function \
    && useradd --uid 2000 --gid 2000 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin function \
    && ln -s /opt/function-kcl/venv/bin/function-kcl /usr/local/bin/function-kcl \
    && ln -s /opt/function-kcl/venv/bin/function-kcl /function
COPY --from=dependencies /opt/function-kcl /opt/function-kcl
COPY --from=code /code/opt/function-kcl /opt/function-kcl
# A project's build adds FUNCTION_KCL_DEFAULT_SOURCE and KCL_PKG_PATH after these, without replacing any.
ARG AT=/opt/function-kcl/engines
ENV FUNCTION_KCL_ENGINES=$AT/0.13:$AT/0.12.5:$AT/0.11.2:$AT/0.11.1:$AT/0.11.0
WORKDIR /
USER 2000:2000
EXPOSE 9443 8080
# No CMD: an image built on this one, or a DeploymentRuntimeConfig, gives flags there.
ENTRYPOINT ["/usr/local/bin/function-kcl"]

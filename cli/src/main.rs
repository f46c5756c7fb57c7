//! The `codemode` binary. It only wires the other crates together.

mod call;
mod check;
mod demo;
mod host;
mod init;
mod pod;
mod serve;
mod source;
mod tokens;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};

/// Gives LLM agents any OpenAPI-described API as two MCP tools: `search` and `execute`.
#[derive(Parser)]
#[command(name = "codemode", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a small bundled API, serve it, and show one search and one execute
    Demo,
    /// Write a CodemodeApi and a Secret template for a spec
    Init(init::Arguments),
    /// Check a manifest as the cluster would, and its policy against its spec
    Check(check::Arguments),
    /// Serve one API on this machine, with the same gate and sandbox as in a cluster
    Serve(serve::Arguments),
    /// Call a tool of a running server
    Call(call::Arguments),
    /// Compare the tokens of the two tools with those of one tool for each endpoint
    Tokens(tokens::Arguments),
    /// Download the search model, for `serve --model-dir` on a machine with no network
    FetchModel {
        /// Where to put it [default: the user's cache]
        folder: Option<PathBuf>,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Run the Kubernetes operator (for pods)
    Operator(pod::OperatorArguments),
    /// Run the gate from its mounted configuration (for pods)
    Gate(pod::GateArguments),
    /// Run the sandbox (for pods)
    Sandbox(pod::SandboxArguments),
    /// Print a file that is generated from the types
    #[command(hide = true)]
    Generate {
        #[arg(value_parser = ["crd", "reference"])]
        what: String,
    },
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        // It forks, so it must never have a second thread.
        Command::Sandbox(arguments) => pod::sandbox(arguments),
        Command::Operator(arguments) => host::block_on(pod::operator(arguments)),
        Command::Gate(arguments) => host::block_on(pod::gate(arguments)),
        Command::Serve(arguments) => host::block_on(serve::run(arguments)),
        Command::Demo => host::block_on(demo::run()),
        Command::Init(arguments) => host::block_on(init::run(arguments)),
        Command::Check(arguments) => host::block_on(check::run(arguments)),
        Command::Call(arguments) => host::block_on(call::run(arguments)),
        Command::Tokens(arguments) => host::block_on(tokens::run(arguments)),
        Command::FetchModel { folder } => {
            host::block_on(codemode_sidecar::fetch_model(folder)).map(|folder| println!("{}", folder.display()))
        }
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Arguments::command(), "codemode", &mut std::io::stdout());
            Ok(())
        }
        Command::Generate { what } => generate(&what),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn generate(what: &str) -> anyhow::Result<()> {
    match what {
        "crd" => {
            print!("# Generated from api/src by `make generate`.\n{}", yaml_serde::to_string(&codemode_api::crd())?)
        }
        _ => print!("{}", codemode_api::reference_page()),
    }
    Ok(())
}

//! Jobs for schedulers. Every node must see the same files at the same paths.
//!
//! A user's words are only ever whole arguments: `--flag=value`, or after `--`, so that none can become a flag.

use serde_json::{Value, json};

use crate::base::error::{Error, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scheduler {
    Slurm,
    Openjd,
}

pub struct FarmJob {
    pub name: String,
    pub chunks: usize,
    pub program: String,
    /// What the other paths are relative to.
    pub directory: String,
    pub timeline: String,
    pub folder: String,
    pub video: String,
    pub render_flags: Vec<String>,
    pub encode_flags: Vec<String>,
}

impl FarmJob {
    pub fn describe(&self, scheduler: Scheduler) -> Result<String> {
        match scheduler {
            Scheduler::Slurm => self.slurm(),
            Scheduler::Openjd => self.openjd(),
        }
    }

    /// Neither scheduler has a way to quote a job's name.
    fn plain_name(&self) -> String {
        let plain = self
            .name
            .chars()
            .take(60)
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' });
        format!("rushes-{}", plain.collect::<String>())
    }

    /// One script, so it needs no second submission, and works where compute nodes may not submit.
    fn slurm(&self) -> Result<String> {
        let quoted = |words: &[String]| {
            let words = words
                .iter()
                .map(|word| shlex::try_quote(word).map(|word| format!(" \\\n    {word}")));
            words
                .collect::<std::result::Result<String, _>>()
                .map_err(|cause| Error::input(format!("cannot write the job: {cause}")))
        };
        let program = quoted(&[self.program.clone(), format!("--directory={}", self.directory)])?;
        let render = quoted(
            &[
                &self.render_flags[..],
                &[format!("--output={}", self.folder), "--".into(), self.timeline.clone()],
            ]
            .concat(),
        )?;
        let encode = quoted(
            &[
                &self.encode_flags[..],
                &[format!("--output={}", self.video), "--".into(), self.folder.clone()],
            ]
            .concat(),
        )?;
        let (name, chunks, last) = (self.plain_name(), self.chunks, self.chunks - 1);
        Ok(format!(
            r#"#!/bin/sh
#SBATCH --job-name={name}
#SBATCH --array=0-{last}
#SBATCH --ntasks=1
#SBATCH --requeue
# Submit with sbatch, adding your own --cpus-per-task, --time and --partition.
# Submitting it again renders only the frames that are missing or stale.
# shellcheck disable=SC2016
set -eu

run_rushes() {{
  command --{program} "$@"
}}

run_rushes render --chunk="$SLURM_ARRAY_TASK_ID/{chunks}"{render}

# Whichever task finishes last finds all the frames, and makes the video.
run_rushes encode --when-complete{encode}"#
        ))
    }

    /// The 2023-09 template, as JSON. Its strings cannot escape `{{`, but a parameter's value is never expanded, so
    /// users' words go in parameters. They are STRING ones, because a PATH's default may not be absolute.
    fn openjd(&self) -> Result<String> {
        const MOST_PARAMETERS: usize = 50;
        const LONGEST_VALUE: usize = 1024;
        let mut parameters: Vec<(String, &str)> = [
            ("Program", &self.program),
            ("Directory", &self.directory),
            ("Timeline", &self.timeline),
            ("Frames", &self.folder),
            ("Video", &self.video),
        ]
        .map(|(name, value)| (name.into(), value.as_str()))
        .into();
        let mut as_argument = |flag| {
            if !str::contains(flag, |letter: char| matches!(letter, '{' | '}') || letter.is_control()) {
                return flag.to_owned();
            }
            parameters.push((format!("Flag{}", parameters.len()), flag));
            format!("{{{{Param.{}}}}}", parameters[parameters.len() - 1].0)
        };
        let [render_flags, encode_flags] = [&self.render_flags, &self.encode_flags]
            .map(|flags| flags.iter().map(|flag| as_argument(flag)).collect::<Vec<_>>());
        if parameters.len() > MOST_PARAMETERS
            || parameters
                .iter()
                .any(|(_, value)| value.chars().count() > LONGEST_VALUE)
        {
            return Err(Error::input(format!(
                "Open Job Description takes {MOST_PARAMETERS} values of up to {LONGEST_VALUE} characters; move the --set flags into a timeline that includes this one"
            )));
        }
        let script = |command: &str, flags: Vec<String>, rest: &[&str]| {
            let words = ["--directory={{Param.Directory}}", command]
                .into_iter()
                .chain(flags.iter().map(String::as_str))
                .chain(rest.iter().copied());
            let cancelation = json!({ "mode": "NOTIFY_THEN_TERMINATE" });
            json!({ "actions": { "onRun": { "command": "{{Param.Program}}", "args": words.collect::<Value>(), "cancelation": cancelation } } })
        };
        let chunk = format!("--chunk={{{{Task.Param.Chunk}}}}/{}", self.chunks);
        let template = json!({
            "specificationVersion": "jobtemplate-2023-09",
            "name": self.plain_name(),
            "parameterDefinitions": parameters.iter().map(|(name, value)| json!({ "name": name, "type": "STRING", "default": value })).collect::<Value>(),
            "steps": [
                {
                    "name": "Render",
                    "parameterSpace": { "taskParameterDefinitions": [{ "name": "Chunk", "type": "INT", "range": format!("0-{}", self.chunks - 1) }] },
                    "script": script("render", render_flags, &[&chunk, "--output={{Param.Frames}}", "--", "{{Param.Timeline}}"]),
                },
                {
                    "name": "Encode",
                    "dependencies": [{ "dependsOn": "Render" }],
                    "script": script("encode", encode_flags, &["--output={{Param.Video}}", "--", "{{Param.Frames}}"]),
                },
            ],
        });
        Ok(format!("{template:#}"))
    }
}

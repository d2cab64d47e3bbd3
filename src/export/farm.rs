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
    /// For each chunk.
    pub needs_gpu: bool,
    pub program: String,
    /// What the other paths are relative to.
    pub directory: String,
    pub timeline: String,
    pub folder: String,
    pub render_flags: Vec<String>,
    pub videos: Vec<FarmVideo>,
}

pub struct FarmVideo {
    pub folder: String,
    pub path: String,
    pub encode_flags: Vec<String>,
}

impl FarmJob {
    pub fn describe(&self, scheduler: Scheduler) -> Result<String> {
        match scheduler {
            Scheduler::Slurm => self.slurm(),
            Scheduler::Openjd => self.openjd(),
        }
    }

    /// Only letters, digits and hyphens, since neither scheduler has a way to quote a job's name.
    fn plain_name(&self) -> String {
        const MAX_CHARS: usize = 60;
        let plain: String = self
            .name
            .chars()
            .take(MAX_CHARS)
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' })
            .collect();
        format!("rushes-{plain}")
    }

    /// One script, so it needs no second submission, and works where compute nodes may not submit.
    fn slurm(&self) -> Result<String> {
        let program = shell_words(&[self.program.clone(), format!("--directory={}", self.directory)])?;
        let render = shell_words(&command_arguments(&self.render_flags, &self.folder, &self.timeline))?;
        let mut encodes = String::new();
        for video in &self.videos {
            let words = shell_words(&command_arguments(&video.encode_flags, &video.path, &video.folder))?;
            encodes += &format!(
                "\n\n# Whichever task finishes last finds all the frames, and makes the video.\nrun_rushes encode --when-complete{words}"
            );
        }
        let name = self.plain_name();
        let chunks = self.chunks;
        let last = chunks - 1;
        let gpu = if self.needs_gpu { "\n#SBATCH --gres=gpu:1" } else { "" };
        Ok(format!(
            r#"#!/bin/sh
#SBATCH --job-name={name}
#SBATCH --array=0-{last}
#SBATCH --ntasks=1{gpu}
#SBATCH --requeue
# Submit with sbatch, adding your own --cpus-per-task, --time and --partition.
# Submitting it again renders only the frames that are missing or stale.
# shellcheck disable=SC2016
set -eu

run_rushes() {{
  command --{program} "$@"
}}

run_rushes render --chunk="$SLURM_ARRAY_TASK_ID/{chunks}"{render}{encodes}"#
        ))
    }

    /// An Open Job Description template, version 2023-09, as JSON.
    fn openjd(&self) -> Result<String> {
        let mut parameters = OpenJdParameters::default();
        let program = parameters.define("Program", &self.program);
        let directory = parameters.define("Directory", &self.directory);
        let timeline = parameters.define("Timeline", &self.timeline);
        let folder = parameters.define("Frames", &self.folder);
        let mut render_flags = parameters.escape_flags(&self.render_flags);
        let mut encodes = Vec::new();
        for (index, video) in self.videos.iter().enumerate() {
            let suffix = if index == 0 {
                String::new()
            } else {
                (index + 1).to_string()
            };
            let path = parameters.define(&format!("Video{suffix}"), &video.path);
            let frames = match video.folder == self.folder {
                true => folder.clone(),
                false => parameters.define(&format!("Video{suffix}Frames"), &video.folder),
            };
            let arguments = command_arguments(&parameters.escape_flags(&video.encode_flags), &path, &frames);
            encodes.push((format!("Encode{suffix}"), arguments));
        }
        parameters.check_limits()?;
        render_flags.push(format!("--chunk={{{{Task.Param.Chunk}}}}/{}", self.chunks));

        let script = |command: &str, arguments: Vec<String>| {
            let args = [vec![format!("--directory={directory}"), command.into()], arguments].concat();
            let on_run = json!({
                "command": program,
                "args": args,
                "cancelation": { "mode": "NOTIFY_THEN_TERMINATE" },
            });
            json!({ "actions": { "onRun": on_run } })
        };
        let chunk_parameter = json!({ "name": "Chunk", "type": "INT", "range": format!("0-{}", self.chunks - 1) });
        let render = json!({
            "name": "Render",
            "parameterSpace": { "taskParameterDefinitions": [chunk_parameter] },
            "script": script("render", command_arguments(&render_flags, &folder, &timeline)),
        });
        let encode = |(name, arguments): (String, Vec<String>)| json!({ "name": name, "dependencies": [{ "dependsOn": "Render" }], "script": script("encode", arguments) });
        let mut template = json!({
            "specificationVersion": "jobtemplate-2023-09",
            "name": self.plain_name(),
            "parameterDefinitions": parameters.definitions(),
            "steps": std::iter::once(render).chain(encodes.into_iter().map(encode)).collect::<Value>(),
        });
        if self.needs_gpu {
            template["steps"][0]["hostRequirements"] =
                json!({ "amounts": [{ "name": "amount.worker.gpu", "min": 1 }] });
        }
        Ok(format!("{template:#}"))
    }
}

/// What follows `render` or `encode`.
fn command_arguments(flags: &[String], output: &str, input: &str) -> Vec<String> {
    let mut arguments = flags.to_vec();
    arguments.extend([format!("--output={output}"), "--".into(), input.into()]);
    arguments
}

/// Quotes each word for a POSIX shell, on a continuation line of its own.
fn shell_words(words: &[String]) -> Result<String> {
    let mut text = String::new();
    for word in words {
        let quoted = shlex::try_quote(word).map_err(|cause| Error::input(format!("cannot write the job: {cause}")))?;
        text += &format!(" \\\n    {quoted}");
    }
    Ok(text)
}

/// A template's strings have no way to escape `{{`, but a parameter's value is never expanded. So users' words go in
/// parameters.
#[derive(Default)]
struct OpenJdParameters<'a>(Vec<OpenJdParameter<'a>>);

struct OpenJdParameter<'a> {
    name: String,
    value: &'a str,
}

impl<'a> OpenJdParameters<'a> {
    /// Returns the text that refers to the new parameter.
    fn define(&mut self, name: &str, value: &'a str) -> String {
        self.0.push(OpenJdParameter {
            name: name.into(),
            value,
        });
        format!("{{{{Param.{name}}}}}")
    }

    /// Parameters are few, so only the flags that a template cannot hold as they are get one.
    fn escape_flags(&mut self, flags: &'a [String]) -> Vec<String> {
        let is_special = |letter: char| matches!(letter, '{' | '}') || letter.is_control();
        let mut escaped = Vec::new();
        for flag in flags {
            if flag.contains(is_special) {
                let name = format!("Flag{}", self.0.len());
                escaped.push(self.define(&name, flag));
            } else {
                escaped.push(flag.clone());
            }
        }
        escaped
    }

    /// The limits are the specification's.
    fn check_limits(&self) -> Result<()> {
        const MAX_PARAMETERS: usize = 50;
        const MAX_VALUE_CHARS: usize = 1024;
        let is_too_long = |parameter: &OpenJdParameter<'_>| parameter.value.chars().count() > MAX_VALUE_CHARS;
        if self.0.len() > MAX_PARAMETERS || self.0.iter().any(is_too_long) {
            return Err(Error::input(format!(
                "Open Job Description takes {MAX_PARAMETERS} values of up to {MAX_VALUE_CHARS} characters; \
                 move the --set flags into a timeline that includes this one"
            )));
        }
        Ok(())
    }

    /// Even paths are of type STRING, because a PATH's default may not be absolute.
    fn definitions(&self) -> Value {
        self.0
            .iter()
            .map(|OpenJdParameter { name, value }| json!({ "name": name, "type": "STRING", "default": value }))
            .collect()
    }
}

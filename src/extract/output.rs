//! Writes files under one folder: nowhere else, never half, and never over what somebody else wrote.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;
use parking_lot::Mutex;
use twox_hash::XxHash3_64;

use crate::error::{AtPath, Error, Result};
use crate::response::Response;

pub(crate) struct Output {
    folder: PathBuf,
    force: bool,
    /// Holds a mark of the name and content of each file that was written here, so that one that has
    /// been edited since counts as somebody else's.
    ledger: PathBuf,
    marks: OnceLock<HashSet<String>>,
    appender: Mutex<Option<File>>,
    /// The folders that have been made, or seen to be no links.
    folders: Mutex<HashSet<PathBuf>>,
    /// If there is this, files stay here and none is written.
    contents: Option<Mutex<BTreeMap<PathBuf, Vec<u8>>>>,
}

/// `name` as one component of a path. Different names stay different.
fn component(name: &str) -> Cow<'_, str> {
    let escaped = |name: &str| ["%2E", "%2F", "%00", "%25"].iter().any(|escape| name.contains(escape));
    match name {
        "." | ".." => name.replace('.', "%2E").into(),
        _ if name.contains(['/', '\0']) || escaped(name) => {
            name.replace('%', "%25").replace('/', "%2F").replace('\0', "%00").into()
        }
        _ => name.into(),
    }
}

fn mark(path: &Path, mut content: impl Read) -> io::Result<String> {
    let mut hasher = XxHash3_64::new();
    let mut block = [0; 1 << 14];
    hasher.write(path.file_name().unwrap_or_default().as_encoded_bytes());
    loop {
        match content.read(&mut block)? {
            0 => return Ok(format!("{:016x}", hasher.finish())),
            length => hasher.write(&block[..length]),
        }
    }
}

impl Output {
    pub(crate) fn new(folder: &Path, force: bool) -> Output {
        let ledger = folder.join(".smtquery-written");
        Output {
            folder: folder.into(),
            force,
            ledger,
            marks: OnceLock::new(),
            appender: Mutex::default(),
            folders: Mutex::default(),
            contents: None,
        }
    }

    pub(crate) fn in_memory() -> Output {
        Output { contents: Some(Mutex::default()), ..Output::new("".as_ref(), false) }
    }

    /// `response` with the files that stayed in memory.
    pub(crate) fn with_contents(self, response: Response) -> Response {
        let Some(contents) = self.contents else { return response };
        Response { contents: contents.into_inner(), files: Vec::new(), ..response }
    }

    /// Keeps the ledger elsewhere, for a folder that is not ours.
    pub(crate) fn with_ledger(self, ledger: PathBuf) -> Output {
        Output { ledger, ..self }
    }

    fn knows(&self, mark: &str) -> bool {
        let read =
            || fs::read_to_string(&self.ledger).unwrap_or_default().lines().map(String::from).collect();
        self.marks.get_or_init(read).contains(mark)
    }

    /// A ledger that cannot be written only means that the next run asks for `--force`.
    fn remember(&self, mark: String) {
        if !self.knows(&mark) {
            let mut appender = self.appender.lock();
            if appender.is_none() {
                *appender = File::options().create(true).append(true).open(&self.ledger).ok();
            }
            _ = appender.as_mut().map(|file| file.write_all((mark + "\n").as_bytes()));
        }
    }

    /// Makes the folders of a file, and returns its path.
    fn place(&self, parts: &[&str]) -> Result<PathBuf> {
        let mut path = self.folder.clone();
        let mut folders = self.folders.lock();
        for part in parts.iter().filter(|part| !part.is_empty()) {
            if !folders.contains(&path) {
                if path != self.folder && path.is_symlink() {
                    return Err(Error::input(
                        &path,
                        "this is a link, and nothing is written through one; use another --out",
                    ));
                }
                fs::create_dir_all(&path).at(&path)?;
                folders.insert(path.clone());
            }
            path.push(&*component(part));
        }
        Ok(path)
    }

    pub(crate) fn write(&self, parts: &[&str], content: &[u8]) -> Result<PathBuf> {
        if let Some(contents) = &self.contents {
            let path: PathBuf = parts.iter().map(|part| component(part).into_owned()).collect();
            contents.lock().insert(path.clone(), content.into());
            return Ok(path);
        }
        let path = self.place(parts)?;
        // Most files are new, and so many that a rename for each would show.
        match File::create_new(&path) {
            Ok(mut file) => {
                self.remember(mark(&path, content).at(&path)?);
                file.write_all(content).inspect_err(|_| _ = fs::remove_file(&path)).at(&path)?;
            }
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error).at(&path),
            Err(_) if fs::read(&path).is_ok_and(|old| old == content) => {
                self.remember(mark(&path, content).at(&path)?)
            }
            Err(_) => self.replace(&path, |file| Ok(file.write_all(content)?))?,
        }
        Ok(path)
    }

    /// For long work that should fail before it starts.
    pub(crate) fn check_may_replace(&self, path: &Path) -> Result<()> {
        let is_ours =
            || File::open(path).and_then(|file| mark(path, file)).is_ok_and(|mark| self.knows(&mark));
        if path.symlink_metadata().is_ok() && !self.force && !is_ours() {
            return Err(Error::input(
                path,
                "this file exists and is not as smtquery wrote it; move it, or pass --force to overwrite it",
            ));
        }
        Ok(())
    }

    /// Lets `write` fill a draft, which becomes the file at `path` only if all goes well.
    pub(crate) fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        self.check_may_replace(path)?;
        path.parent().map(|folder| fs::create_dir_all(folder).at(folder)).transpose()?;
        let mut draft = files::draft_beside(path)?;
        let mut buffer = BufWriter::new(draft.as_file_mut());
        let written = write(&mut buffer).and_then(|()| Ok(buffer.flush()?));
        written.map_err(|error| {
            if let Error::Output(source) = error { Error::File { path: path.into(), source } } else { error }
        })?;
        drop(buffer);
        self.remember(draft.reopen().and_then(|file| mark(path, file)).at(path)?);
        draft.persist(path).map(drop).at(path)
    }
}

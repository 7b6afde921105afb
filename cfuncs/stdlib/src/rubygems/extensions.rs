//! Where the extensions that were built for Lazuli are. CRuby shares the gems, but has folders of its own for these.

use std::path::{Path, PathBuf};

/// `Gem.extension_api_version`. A new one makes every gem's extension missing, so that it is built again.
pub const API_VERSION: &str = "4.0.0-lazuli";

/// The folder for the extension of a gem, under the folder that it was installed in.
pub fn folder(home: &Path, full_name: impl AsRef<Path>) -> PathBuf {
    home.join(format!("extensions/{}-linux/{API_VERSION}", std::env::consts::ARCH)).join(full_name)
}

/// On CRuby, what is built is also copied into the gem's `lib`, where `require_relative` finds it. These are the places
/// that stand for such a path. Bundler keeps the extensions of its git checkouts one level further down.
pub fn in_place_of(path: &Path) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for gem in path.ancestors() {
        let (Some(gems), Some(full_name)) = (gem.parent().filter(|it| it.ends_with("gems")), gem.file_name()) else {
            continue;
        };
        let inside: PathBuf = path.components().skip(gem.components().count() + 1).collect();
        places.extend(gems.ancestors().take(2).map(|home| folder(home, full_name).join(&inside)));
    }
    places
}

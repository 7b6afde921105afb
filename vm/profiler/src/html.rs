//! A profile as one page, which `page/` has the parts of. `page.js` declares the data that it is given.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value as Json, json};

use crate::lines::Sources;
use crate::profile::{Mode, Profile};
use crate::stacks::{ByTier, Tier};

const MOST_LINES: usize = 50;
/// The lines of source before and after a hot one.
const CONTEXT: i32 = 3;

/// All the frames of one function under one stack of functions, whatever their lines and tiers.
#[derive(Default)]
struct FlameBox {
    by_tier: ByTier,
    inlined: u64,
}

impl Profile {
    /// The functions, and the boxes, each after its parent.
    fn flame_graph(&self) -> (Vec<Json>, Vec<Json>) {
        let mut boxes = IndexMap::<(Option<usize>, u32), FlameBox>::new();
        let mut box_of_node = vec![0; self.stacks.nodes.len()];
        for (index, (node, weight)) in self.stacks.nodes.iter().zip(self.total_weights()).enumerate() {
            if weight > 0 {
                let entry = boxes.entry((node.parent.map(|parent| box_of_node[parent as usize]), node.frame.function));
                box_of_node[index] = entry.index();
                let merged = entry.or_default();
                merged.by_tier[node.frame.tier as usize] += weight;
                merged.inlined += if node.frame.is_inlined { weight } else { 0 };
            }
        }
        let mut used = IndexSet::new();
        let boxes = boxes.into_iter().map(|((parent, function), merged)| {
            let tiers: Vec<_> = merged.by_tier.into_iter().enumerate().filter(|&(_, weight)| weight > 0).collect();
            json!([parent, used.insert_full(function).0, merged.inlined, tiers])
        });
        let boxes = boxes.collect();
        let functions = used.into_iter().map(|index| &self.stacks.functions[index as usize]);
        (functions.map(|it| json!([it.name, it.path, it.line])).collect(), boxes)
    }

    fn lines_with_source(&self) -> Vec<Json> {
        let mut sources = Sources::of(self);
        let lines = self.hot_lines().into_iter().take(MOST_LINES).map(|hot| {
            let numbers = hot.line.saturating_sub(CONTEXT)..=hot.line.saturating_add(CONTEXT);
            let source: Vec<_> =
                numbers.filter_map(|number| Some(json!([number, sources.line(&hot, number)?]))).collect();
            json!({
                "path": hot.path, "line": hot.line, "method": hot.method, "weight": hot.weight,
                "tier": hot.tier as usize, "cause": hot.cause(), "source": source,
            })
        });
        lines.collect()
    }

    pub fn write_html(&self, mut out: impl Write) -> io::Result<()> {
        let (functions, boxes) = self.flame_graph();
        let tiers: Vec<_> = Tier::ALL.map(Tier::name).into_iter().zip(self.by_tier()).collect();
        let data = json!({
            "title": self.mode.title(),
            "program": self.program.as_ref().map_or("", |(path, _)| path),
            "unit": if self.mode == Mode::Allocations { "bytes" } else { "nanoseconds" },
            "tiers": tiers,
            "functions": functions,
            "boxes": boxes,
            "lines": self.lines_with_source(),
        });
        // With no `<`, nothing in it can end its element or start a comment. It goes in last, so it is never a placeholder.
        let data = data.to_string().replace('<', "\\u003c");
        let page = include_str!("../page/page.html")
            .replace(
                "<link rel=\"stylesheet\" href=\"page.css\" />",
                concat!("<style>\n", include_str!("../page/page.css"), "</style>"),
            )
            .replace("<script src=\"page.js\">", concat!("<script>\n", include_str!("../page/page.js")))
            .replace("\"PROFILE\"", &data);
        out.write_all(page.as_bytes())
    }
}

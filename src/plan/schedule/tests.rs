use super::{CostModel, Forced, Schedule, Tile};
use crate::array::{Element, Grid, Region, Span};
use crate::plan::recipes::{self, Blur, Kernels, Radius, Shape};
use crate::plan::{Abilities, Border, Canvas, Filter, Op, Pixels, Plan, lower};
use crate::watch::Watch;

/// Charges for each element computed, and ten times over for a tile of more than a million.
struct ByElements;

impl CostModel for ByElements {
    fn time(&self, _: &Plan, tile: &Tile, count: f64) -> f64 {
        let elements = tile.parts.iter().map(|part| part.region.size()).sum::<usize>() as f64;
        count * (1000.0 + elements * if elements > 1e6 { 10.0 } else { 1.0 })
    }
}

fn plans(shape: [usize; 3]) -> impl Iterator<Item = Plan> {
    let borders = [Border::Reflect, Border::Wrap, Border::Nearest].into_iter();
    borders.flat_map(move |border| {
        let canvas = Canvas {
            shape: shape[..].into(),
            pixels: Pixels::plain(Element::U8, Element::U8),
            axes: [(0, border), (1, border)][..].into(),
            cval: [0.0; 2],
        };
        let blur = |radius: f64, downsample: usize, iterations: usize| {
            let shape = Shape::Gaussian { truncate: 4.0 };
            let filter = Filter::Trilinear;
            let radii = [Radius::One(radius), Radius::One(radius)];
            let kernels = Kernels::Sized(shape, &radii);
            let blur = Blur { kernels, downsample: &[downsample; 2], iterations, filter, lengths: None };
            recipes::blur(canvas.clone(), &blur)
        };
        let graphs = [
            blur(1.0, 1, 1),
            blur(30.0, 1, 1),
            blur(2.0, 3, 5),
            recipes::bloom(canvas.clone(), 0.5, 1.0, 3),
            recipes::radial(canvas.clone(), 0.3, [0.4, 0.6]),
        ];
        let abilities = Abilities {
            fixed_point: true,
            float64: true,
            factored: true,
            paired_float_taps: usize::MAX,
            one_weight: true,
            block: 24,
        };
        graphs.map(|graph| lower(&graph, abilities, &mut Watch::new(&mut |_| Ok(()))).unwrap())
    })
}

fn schedules(plan: &Plan) -> [Schedule; 4] {
    [
        Schedule::by_rule(plan, 7),
        Schedule::searched(plan, &ByElements, &mut Watch::new(&mut |_| Ok(()))).unwrap(),
        Schedule::forced(plan, Forced { keeps_every_pass: true, tile_elements: 20_000 }),
        Schedule::forced(plan, Forced { keeps_every_pass: false, tile_elements: 20_000 }),
    ]
}

fn holds(outer: &Region, inner: &Region) -> bool {
    let holds = |(outer, inner): (&Span, &Span)| {
        inner.pieces().flatten().all(|index| outer.position(index) < outer.len)
    };
    outer.iter().zip(inner.iter()).all(holds)
}

#[test]
fn a_tile_holds_all_that_its_passes_read() {
    for plan in plans([150, 210, 3]) {
        let whole = plan.whole(plan.result());
        for region in (Grid { region: &whole, extents: &[40, 64, 3] }).tiles() {
            let tile = Tile::new(&plan, plan.result(), region, &[]);
            for part in tile.computed() {
                for &input in &plan.nodes[part.node].inputs {
                    assert!(holds(tile.region(input), &plan.reads(part.node, &part.region, input)));
                    assert!(tile.parts[tile.find(input)].last_reader >= part.node);
                }
            }
        }
    }
}

#[test]
fn each_stage_reads_only_what_is_made_and_not_yet_freed() {
    for plan in plans([700, 900, 3]) {
        for schedule in schedules(&plan) {
            let mut exists: Vec<bool> =
                plan.nodes.iter().map(|node| matches!(node.op, Op::Source(_))).collect();
            for stage in &schedule.stages {
                let tile = Tile::new(&plan, stage.root, plan.whole(stage.root), &schedule.kept);
                assert!(tile.given().all(|part| exists[part.node]));
                exists[stage.root] = true;
                let kept = schedule.finished_after(stage).filter(|&node| schedule.kept[node]);
                kept.for_each(|node| exists[node] = false);
            }
            assert!(exists[plan.result()]);
        }
    }
}

#[test]
fn tiles_keep_pixels_whole() {
    for shape in [[700, 900, 3], [1, 90_000, 4], [90_000, 1, 4], [5, 5, 2]] {
        for plan in plans(shape) {
            for stage in schedules(&plan).iter().flat_map(|schedule| &schedule.stages) {
                assert_eq!(stage.extents[2], shape[2]);
            }
        }
    }
}

#[test]
fn jobs_bound_the_memory_that_is_kept() {
    let plan = plans([20_000, 20_000, 3]).next().unwrap();
    let schedule = Schedule::forced(&plan, Forced { keeps_every_pass: true, tile_elements: 20_000 });
    assert!(schedule.job_extents.iter().product::<usize>() * plan.precision.size() <= 80 << 20);
}
